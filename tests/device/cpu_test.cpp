#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include <sys/resource.h>
#include <unistd.h>

#include "backend/cpu/cpu_device.hpp"
#include "backend/cpu/pace.hpp"
#include "device/workbench.hpp"

namespace plait::test {
namespace {

using namespace std::chrono_literals;

// Each group waits until `value` groups are running.
constexpr const char* meeting = R"(
  atomic_inc(data);
  barrier(CLK_GLOBAL_MEM_FENCE);
  while (atomic_add(data, 0) < value) {})";

std::unique_ptr<Device> cpu_with(unsigned threads) {
  return backend::cpu::make_device(compiler::cpu::Target::host(), threads);
}

// One letter for each worker: S if it sleeps, R if it runs.
std::string worker_states() {
  std::string states;
  for (const std::filesystem::path& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string id, name, state;
    std::ifstream(task / "stat") >> id >> name >> state;
    if (name == "(plait-worker)") states += state;
  }
  return states;
}

uint32_t first_word(const Memory& memory) {
  return std::atomic_ref(*reinterpret_cast<uint32_t*>(memory.host_address()));
}

class Cpu : public testing::Test {
 protected:
  std::unique_ptr<Device> device = cpu_with(4);
  std::unique_ptr<Stream> stream = device->make_stream();
  std::unique_ptr<Memory> data = memory_with(*device, *stream, Bytes(256));
};

TEST_F(Cpu, TinyWorkRunsInsideSubmitAndStartsNoThread) {
  const size_t workers = worker_states().size();
  SimpleKernel kernel(*device, "data[get_global_id(0)] += value;");
  for (uint32_t count = 1; count <= 3; ++count) {
    stream->submit(kernel.on(*data, 1, make_line(64)));
    EXPECT_EQ(first_word(*data), count);
  }
  EXPECT_EQ(worker_states().size(), workers);
}

TEST_F(Cpu, AllThreadsWorkAtOnceAndThenSleep) {
  SimpleKernel kernel(*device, meeting);
  run(*stream, kernel.on(*data, 4, make_line(4, 1)));
  EXPECT_EQ(first_word(*data), 4);
  EXPECT_TRUE(
      eventually([] { return worker_states().find_first_not_of('S') == std::string::npos; }));
}

TEST_F(Cpu, GroupsThatMeetHaveAllThreadsEvenAfterBriefLaunches) {
  SimpleKernel kernel(*device, R"(
    local uint seen;
    atomic_inc(data);
    do {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 0) seen = atomic_add(data, 0);
      barrier(CLK_LOCAL_MEM_FENCE);
    } while (seen < value);)");
  for (int launch = 0; launch < 300; ++launch) run(*stream, kernel.on(*data, 0, make_line(4, 1)));
  EXPECT_TRUE(stream->wait(stream->submit(kernel.on(*data, 1204, make_line(4, 1))), 20s));
}

TEST_F(Cpu, ALaunchThatBeginsAloneAndTurnsOutLongStillRunsEachItemOnce) {
  SimpleKernel kernel(*device, R"(
    uint x = value;
    for (uint i = 0; i < value; ++i) x = x * x + 1;
    data[get_local_id(0) + get_group_id(0)] += x != 7;)");
  constexpr uint32_t launches = 600;
  for (uint32_t launch = 1; launch <= launches; ++launch) {
    run(*stream, kernel.on(*data, launch % 100 == 0 ? 20'000 : 0, make_line(64, 1)));
  }
  EXPECT_EQ(contents<uint32_t>(*stream, *data), std::vector<uint32_t>(64, launches));
}

TEST(Pace, FavorsOneThreadWhileThatIsBriefAndTriesAgainEverMoreRarely) {
  backend::cpu::Pace pace(4);
  EXPECT_FALSE(pace.favors_one_thread(100));
  const auto brief = pace.deadline() / 4;
  pace.note_launch(100, brief, false);
  EXPECT_FALSE(pace.favors_one_thread(101));
  pace.note_launch(100, 2 * brief, true);  // With cold caches.
  EXPECT_TRUE(pace.favors_one_thread(100));
  int attempts = 0;
  for (int launch = 0; launch < 2000; ++launch) {
    const bool alone = pace.favors_one_thread(100);
    attempts += alone ? 1 : 0;
    pace.note_launch(100, brief * (alone ? 2 : 1), alone);
  }
  EXPECT_GT(attempts, 8);
  EXPECT_LT(attempts, 40);
}

TEST_F(Cpu, TheLastWorkerJoinsWhenTheHostSleeps) {
  SimpleKernel kernel(*device, meeting);
  EXPECT_TRUE(stream->wait(stream->submit(kernel.on(*data, 4, make_line(4, 1))), 20s));
}

TEST_F(Cpu, EachThreadCanServeAStreamWithNobodyWaiting) {
  SimpleKernel kernel(*device, meeting);
  std::vector<std::unique_ptr<Stream>> streams(4);
  for (auto& it : streams) (it = device->make_stream())->submit(kernel.on(*data, 4, make_line(1)));
  EXPECT_TRUE(eventually([&] { return first_word(*data) == 4; }));
}

TEST_F(Cpu, NoMoreThreadsWorkThanAskedFor) {
  // data[0] counts the groups that are running, and data[1] keeps the most.
  SimpleKernel kernel(*device, R"(
    atomic_max(data + 1, atomic_inc(data) + 1);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint i = 0; i < value; ++i) atomic_add(data + 2, i);
    atomic_dec(data);)");
  run(*stream, kernel.on(*data, 2000, make_line(2000, 1)));
  EXPECT_LE(contents<uint32_t>(*stream, *data)[1], 4);
}

TEST_F(Cpu, AWaitingThreadStopsAtItsTick) {
  std::function<void()> nothing = [] {};
  for (int attempt = 0; attempt < 50; ++attempt) {
    Gate gate;  // It fails the test if this thread runs into it.
    const Tick first = stream->submit(call_of(nothing));
    const Tick second = stream->submit(gate.command());
    EXPECT_TRUE(stream->wait(first, Stream::forever));
    gate.open();
    stream->wait(second, Stream::forever);
  }
}

TEST_F(Cpu, AnArenaThatCannotBeHadFailsTheTick) {
  SimpleKernel kernel(*device, "data[0] = value;");
  Dispatch dispatch = kernel.on(*data, 1, make_line(64));
  dispatch.dynamic_local_bytes = 512 << 20;
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight{pages * getpagesize() + (256 << 20), before.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  const Tick tick = stream->submit(dispatch);
  EXPECT_THAT([&] { stream->wait(tick, Stream::forever); },
              fails_with(ErrorKind::OutOfResources, "local and private memory"));
  setrlimit(RLIMIT_AS, &before);
  run(*device->make_stream(), kernel.on(*data, 1, make_line(64)));
}

TEST_F(Cpu, BuffersStartAtDifferentPlacesInAPageAndAreReused) {
  std::set<uintptr_t> offsets;
  std::set<uintptr_t> huge_pages;
  for (int i = 0; i < 8; ++i) {
    const auto memory = device->allocate(4 << 20, MemoryKind::Device);
    const auto address = reinterpret_cast<uintptr_t>(memory->host_address());
    offsets.insert(address % 4096);
    huge_pages.insert(address >> 21);
  }
  EXPECT_EQ(offsets.size(), 8);
  EXPECT_EQ(huge_pages.size(), 1);
}

TEST_F(Cpu, KernelsTakeAdoptedMemoryAsMallocAlignsIt) {
  SimpleKernel kernel(*device, "((global uint16*)data)[get_global_id(0)] += value;");
  const auto whole = memory_with(*device, *stream, Bytes(4096 + 16));
  const auto adopted = device->adopt({whole->host_address() + 16, 4096});
  stream->submit(kernel.on(*adopted, 5, make_line(64)));
  EXPECT_THAT(contents<uint32_t>(*stream, *adopted), testing::Each(5));
  EXPECT_EQ(device->adopt({whole->host_address() + 4, 4096}), nullptr);
}

TEST_F(Cpu, AForkedChildWorksOrGetsAnError) {
  std::function<void()> nothing = [] {};
  const auto in_child = [&] {
    alarm(20);
    int status = 0;
    try {
      run(*stream, call_of(nothing));
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
      status = 1;
    }
    data.reset();
    stream.reset();
    device.reset();
    _exit(status);
  };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "");
  run(*stream, call_of(nothing));
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(1), "before this process was forked");
}

}  // namespace
}  // namespace plait::test
