#include "core/core_test.hpp"

namespace plait::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;

class OvertakingTest : public CoreTest {
 protected:
  static constexpr uint64_t large = 2 << 20;

  OvertakingTest() { on_gpu->fill(big, {0, large}, object_bytes(1), {.blocking = true}); }

  core::Region host() { return {.host = reinterpret_cast<std::byte*>(values.data())}; }
  EventPtr move(const core::Region& from, const core::Region& to) {
    return on_gpu->copy(from, to, {large, 1, 1}, {.wants_event = true});
  }
  // Gives a transfer that wrongly went ahead the time to do harm.
  void open_later(Gate& gate, const EventPtr& last) {
    std::this_thread::sleep_for(20ms);
    gate.open();
    last->wait();
  }
  bool has_come_down() { return std::atomic_ref(values.back()) == 1; }

  BufferPtr small = filled(*on_gpu, 0);
  BufferPtr big = std::make_shared<Buffer>(large);
  std::vector<int> values = std::vector(large / sizeof(int), 7);
};

TEST_F(OvertakingTest, ALargeTransferRunsBesideAKernelAndCompletesAfterIt) {
  Gate& gate = gpu.stall_next_command();
  append(*on_gpu, small, 2);
  const EventPtr download = move({big}, host());
  EXPECT_TRUE(eventually([&] { return has_come_down(); }));
  EXPECT_EQ(download->state(), EventState::Submitted);
  gate.open();
  download->wait();
  EXPECT_THAT(values, Each(1));
}

TEST_F(OvertakingTest, ItFollowsWhatUsesItsBuffer) {
  Gate& gate = gpu.stall_next_command();
  append(*on_gpu, big, 2);
  append(*on_gpu, small, 2);
  open_later(gate, move({big}, host()));
  EXPECT_THAT(values, Each(12));
}

TEST_F(OvertakingTest, ItFollowsWhatUsesItsHostMemory) {
  Gate& gate = gpu.stall_next_command();
  on_gpu->copy({small}, host(), {bytes, 1, 1});
  append(*on_gpu, small, 2);
  open_later(gate, move(host(), {big}));
  EXPECT_EQ(read(*on_gpu, big).front(), 0);
}

TEST_F(OvertakingTest, ItFollowsWhatAnEarlierCommandWaitsFor) {
  const auto other = Queue::create(gpu);
  Gate& gate = gpu.stall_next_command();
  const EventPtr writer = append(*other, big, 3);
  append(*on_gpu, small, 2, {writer.get()});
  append(*on_gpu, small, 2);
  open_later(gate, move({big}, host()));
  EXPECT_THAT(values, Each(13));
}

TEST_F(OvertakingTest, ItFollowsAKernelThatMayKnowItsAddress) {
  const auto module = compiler::build_opencl({"by_address.cl", R"(
      kernel void by_address(ulong x) { ((global int*)x)[get_global_id(0)] = 5; })"},
                                             "")
                          .module;
  core::Kernel kernel({core::Program(gpu, module).find_kernel("by_address")});
  kernel.set_value(0, object_bytes(big->storage().replica_on(gpu).memory->address()));
  Gate& gate = gpu.stall_next_command();
  on_gpu->launch(kernel, line);
  open_later(gate, move({big}, host()));
  EXPECT_EQ(values.front(), 5);
}

TEST_F(OvertakingTest, ItIsOverBeforeItsEventFails) {
  Gate& before_kernel = gpu.stall_next_command();
  append(*on_gpu, small, 2);
  Gate& before_transfer = gpu.stall_next_command();
  const EventPtr download = move({big}, host());
  before_kernel.open(Error(ErrorKind::DeviceLost, "The kernel faulted."));
  const std::jthread opener([&] {
    std::this_thread::sleep_for(20ms);
    before_transfer.open();
  });
  EXPECT_THAT([&] { download->wait(); }, fails_with(ErrorKind::DeviceLost, "faulted"));
  EXPECT_TRUE(has_come_down()) << "The program may now free memory that is yet to be written.";
}

}  // namespace
}  // namespace plait::test
