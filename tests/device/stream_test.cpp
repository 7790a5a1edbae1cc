#include <numeric>
#include <thread>

#include "device/workbench.hpp"

namespace plait::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using Words = std::vector<uint32_t>;

// Its only tick fails when the test says so.
class FailingStream final : public Stream {
 public:
  Tick submit(const Command&) override { return 1; }
  Tick replay(const Recording&) override { return 1; }
  bool wait(Tick, std::chrono::nanoseconds) override {
    if (has_failed_) throw Error(error_);
    return false;
  }
  void notify(Tick, std::function<void(const Error*)> done) override {
    std::unique_lock lock(mutex_);
    if (!has_failed_) return waiting_.push_back(done);
    lock.unlock();
    done(&error_);
  }
  void fail() {
    std::unique_lock lock(mutex_);
    has_failed_ = true;
    lock.unlock();
    for (const auto& done : waiting_) done(&error_);
  }

 private:
  const Error error_{ErrorKind::DeviceLost, "The other device broke."};
  std::mutex mutex_;
  std::atomic<bool> has_failed_ = false;
  std::vector<std::function<void(const Error*)>> waiting_;
};

uint64_t host_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Streams : public DeviceTest {
 protected:
  Tick fill(Stream& on, uint32_t value) {
    return on.submit(Fill{memory.get(), 0, memory->size(), object_bytes(value)});
  }
  Words words() { return contents<uint32_t>(*device().make_stream(), *memory); }

  std::unique_ptr<Memory> memory = device().allocate(64, MemoryKind::Device);
  Gate gate;
  std::unique_ptr<Stream> stream = device().make_stream();
};
PLAIT_ON_EVERY_BACK_END(Streams);

TEST_P(Streams, TickZeroIsComplete) {
  EXPECT_TRUE(stream->wait(0, 0ns));
  bool called = false;
  stream->notify(0, [&](const Error* error) { called = error == nullptr; });
  EXPECT_TRUE(called);
}

TEST_P(Streams, AWaitTimesOutOnlyForUnfinishedWork) {
  const Tick before = fill(*stream, 1);
  const Tick held = stream->submit(gate.command());
  const Tick after = fill(*stream, 2);
  EXPECT_TRUE(before < held && held < after);
  EXPECT_TRUE(stream->wait(before, Stream::forever));
  EXPECT_FALSE(stream->wait(after, 0ns));
  EXPECT_FALSE(stream->wait(after, 5ms));
  gate.open();
  EXPECT_TRUE(stream->wait(after, 20s));
  EXPECT_THAT(words(), Each(2));
}

TEST_P(Streams, WorkProgressesWithNobodyWaiting) {
  for (const size_t count : {16, 2'000'000}) {
    const auto source = device().allocate(count * sizeof(uint32_t), MemoryKind::Device);
    Words host(count);
    std::this_thread::sleep_for(80ms);  // Every thread of the back end falls asleep.
    stream->submit(Fill{source.get(), 0, source->size(), object_bytes(uint32_t{9})});
    const Tick tick = stream->submit(download(*source, host));
    EXPECT_TRUE(eventually([&] { return std::atomic_ref(host.back()) == 9; }));
    stream->wait(tick, Stream::forever);
  }
}

TEST_P(Streams, NotificationsComeOnceAfterTheirTicks) {
  std::array<std::atomic<int>, 3> calls{};
  const std::array ticks{fill(*stream, 1), stream->submit(gate.command()), fill(*stream, 2)};
  for (const int i : {2, 0, 1}) {
    stream->notify(ticks[i], [&calls, i](const Error* error) { calls[i] += error ? 100 : 1; });
  }
  EXPECT_TRUE(eventually([&] { return calls[0] == 1; }));
  EXPECT_EQ(calls[1] + calls[2], 0);
  gate.open();
  stream.reset();
  for (const int count : calls) EXPECT_EQ(count, 1);
}

TEST_P(Streams, ALongQueueRunsInOrder) {
  constexpr uint32_t count = 1500;
  Words seen(count);
  stream->submit(gate.command());
  for (uint32_t i = 0; i < count; ++i) {
    fill(*stream, i);
    stream->submit(
        Copy{{memory.get()}, {.host = reinterpret_cast<std::byte*>(&seen[i])}, {4, 1, 1}});
    if (i == count / 2) gate.open();
  }
  stream.reset();
  Words expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(seen, expected);
}

TEST_P(Streams, AWaitHoldsBackForAStreamOfAnyDevice) {
  for (const TestDevice& other : devices_for_transfers()) {
    Words host(16, 1);
    std::function<void()> change = [&] { host.assign(16, 2); };
    Gate held;
    const auto first = other.device->make_stream();
    first->submit(held.command());
    stream->submit(Wait{first.get(), first->submit(call_of(change))});
    const Tick tick = stream->submit(upload(host, *memory));
    EXPECT_FALSE(stream->wait(tick, 5ms)) << other;
    held.open();
    stream->wait(tick, Stream::forever);
    EXPECT_THAT(words(), Each(2)) << other;
  }
}

TEST_P(Streams, TwoStreamsCanTakeTurns) {
  const auto large = device().allocate(2'000'000, MemoryKind::Device);
  const auto other = device().make_stream();
  Words seen(100);
  for (uint32_t turn = 0; turn < seen.size(); ++turn) {
    other->submit(Wait{stream.get(),
                       stream->submit(Fill{large.get(), 0, large->size(), object_bytes(turn)})});
    const Copy last{{large.get(), nullptr, large->size() - 4},
                    {.host = reinterpret_cast<std::byte*>(&seen[turn])},
                    {4, 1, 1}};
    stream->submit(Wait{other.get(), other->submit(last)});
  }
  stream->wait(fill(*stream, 0), Stream::forever);
  for (uint32_t turn = 0; turn < seen.size(); ++turn) EXPECT_EQ(seen[turn], turn);
}

TEST_P(Streams, AFailureTravelsOnTheCounter) {
  FailingStream broken;
  const Tick before = fill(*stream, 1);
  const Tick failed = stream->submit(Wait{&broken, 1});
  const Tick after = fill(*stream, 2);
  std::atomic<bool> was_told = false;
  stream->notify(after, [&](const Error* error) { was_told = error != nullptr; });
  broken.fail();
  for (const Tick tick : {failed, after, fill(*stream, 3)}) {
    EXPECT_THAT([&] { stream->wait(tick, Stream::forever); },
                fails_with(ErrorKind::DeviceLost, "The other device broke."));
  }
  EXPECT_TRUE(stream->wait(before, 0ns));
  stream.reset();
  EXPECT_TRUE(was_told);
  EXPECT_THAT(words(), Each(1));
}

TEST_P(Streams, TimestampsAreOnTheHostsClock) {
  constexpr uint64_t slack = 5'000'000;  // For how well a device's clock is known.
  const auto start = device().make_timestamp();
  const auto end = device().make_timestamp();
  uint64_t between = 0;
  std::function<void()> pause = [&] {
    std::this_thread::sleep_for(20ms);
    between = host_nanoseconds();
  };
  for (int use = 0; use < 2; ++use) {
    const uint64_t before = host_nanoseconds();
    stream->submit(WriteTimestamp{start.get()});
    stream->submit(call_of(pause));
    run(*stream, WriteTimestamp{end.get()});
    const std::array times{before - slack, start->nanoseconds(), between - slack,
                           end->nanoseconds(), host_nanoseconds() + slack};
    EXPECT_TRUE(std::ranges::is_sorted(times)) << testing::PrintToString(times);
  }
}

TEST_P(Streams, ARecordingReadsHostMemoryAtEachReplay) {
  const auto second = device().allocate(64, MemoryKind::Device);
  Words in(16), out(16);
  int calls = 0;
  std::function<void()> count = [&] { ++calls; };
  const auto recording = device().prepare(
      std::vector<Command>{upload(in, *memory), Copy{{memory.get()}, {second.get()}, {64, 1, 1}},
                           Fill{second.get(), 8, 56, object_bytes(uint64_t{7} << 32)},
                           call_of(count), download(*second, out)});
  for (const uint32_t value : {1, 2}) {
    in.assign(16, value);
    const auto on = device().make_stream();
    on->wait(on->replay(*recording), Stream::forever);
    EXPECT_THAT(Words(out.begin(), out.begin() + 4), ElementsAre(value, value, 0, 7));
  }
  EXPECT_EQ(calls, 2);
  const auto empty = device().prepare({});
  EXPECT_TRUE(stream->wait(stream->replay(*empty), Stream::forever));
}

TEST_P(Streams, ThreadsCanShareAStreamOrUseTheirOwn) {
  std::array<std::jthread, 6> threads;
  for (uint32_t id = 0; id < threads.size(); ++id) {
    threads[id] = std::jthread([&, id] {
      const auto own = device().make_stream();
      Stream& on = id % 2 == 0 ? *stream : *own;
      const auto data = device().allocate(id < 3 ? 64 : 400'000, MemoryKind::Device);
      for (uint32_t value = 100 * id; value < 100 * id + 40; ++value) {
        on.submit(Fill{data.get(), 0, data->size(), object_bytes(value)});
        const Words back = contents<uint32_t>(on, *data);
        ASSERT_TRUE(back.front() == value && back.back() == value);
      }
    });
  }
}

}  // namespace
}  // namespace plait::test
