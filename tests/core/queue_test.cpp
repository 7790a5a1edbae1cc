#include "core/core_test.hpp"

namespace plait::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using QueueTest = CoreTest;

const Error refusal(ErrorKind::DependencyFailed, "The user said no.");

TEST_F(QueueTest, HoldsACommandAndThoseBehindItUntilTheUserEventCompletes) {
  const BufferPtr buffer = filled(*on_cpu, 1);
  const EventPtr first = append(*on_cpu, buffer, 2, {user.get()});
  const EventPtr second = append(*on_cpu, buffer, 3);
  EXPECT_EQ(first->state(), EventState::Held);
  EXPECT_EQ(second->state(), EventState::Held);
  EXPECT_TRUE(cpu.dispatches().empty());
  user->settle();
  EXPECT_THAT(read(*on_cpu, buffer), Each(123));
  EXPECT_EQ(second->state(), EventState::Complete);
}

TEST_F(QueueTest, ReadsHostMemoryWhenAHeldCommandRunsButAPatternAtOnce) {
  const BufferPtr written = new_buffer();
  const BufferPtr patterned = new_buffer();
  std::vector<int> host(count, 1);
  on_gpu->copy({.host = reinterpret_cast<std::byte*>(host.data())}, {written}, {bytes, 1, 1},
               {.after = std::array{user.get()}});
  on_gpu->fill(patterned, whole, object_bytes(host[0]));
  std::ranges::fill(host, 2);
  user->settle();
  EXPECT_THAT(read(*on_gpu, written), Each(2));
  EXPECT_THAT(read(*on_gpu, patterned), Each(1));
}

TEST_F(QueueTest, WaitsForARunningCommandOfAnotherQueue) {
  const BufferPtr buffer = filled(*on_cpu, 1);
  const auto other = Queue::create(cpu);
  Gate& gate = cpu.stall_next_command();
  const EventPtr first = append(*on_cpu, buffer, 2);
  const EventPtr second = append(*other, buffer, 3, {first.get()});
  EXPECT_EQ(second->state(), EventState::Submitted);
  gate.open();
  EXPECT_THAT(read(*other, buffer), Each(123));
}

TEST_F(QueueTest, ReleasesALongChainBetweenTwoQueues) {
  EventPtr last = user;
  for (int i = 0; i < 50000; ++i) {
    Queue& queue = i % 2 == 0 ? *on_cpu : *on_gpu;
    last = queue.marker({.after = std::array{last.get()}, .wants_event = true});
  }
  user->settle();
  last->wait();
  EXPECT_EQ(last->state(), EventState::Complete);
}

TEST_F(QueueTest, FinishWaitsForHeldCommands) {
  const EventPtr event = append(*on_cpu, filled(*on_cpu, 1), 2, {user.get()});
  std::future<void> finished = std::async(std::launch::async, [&] { on_cpu->finish(); });
  EXPECT_EQ(finished.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  user->settle();
  finished.get();
  EXPECT_EQ(event->state(), EventState::Complete);
}

TEST_F(QueueTest, AFailedUserEventFailsWhatWaitsForItAndLeavesTheQueueUsable) {
  const BufferPtr buffer = filled(*on_cpu, 1);
  const EventPtr direct = append(*on_cpu, buffer, 2, {user.get()});
  const EventPtr behind = append(*on_cpu, buffer, 3);
  const EventPtr elsewhere = append(*on_gpu, buffer, 4, {behind.get()});
  user->settle(refusal);
  for (const EventPtr& event : {direct, behind, elsewhere}) {
    EXPECT_THAT([&] { event->wait(); }, fails_with(ErrorKind::DependencyFailed, "did not run"));
  }
  const auto wait_again = [&] {
    on_cpu->skip({.after = std::array{user.get()}, .blocking = true});
  };
  EXPECT_THAT(wait_again, fails_with(ErrorKind::DependencyFailed, "did not run"));
  append(*on_cpu, buffer, 5);
  EXPECT_THAT(read(*on_cpu, buffer), Each(15));
}

TEST_F(QueueTest, AFaultOfTheDeviceReachesLaterEventsButNotEarlierOnes) {
  const BufferPtr buffer = filled(*on_gpu, 1);
  const EventPtr before = append(*on_gpu, buffer, 2);
  Gate& gate = gpu.stall_next_command();
  const EventPtr faulted = append(*on_gpu, buffer, 3);
  const EventPtr elsewhere =
      on_cpu->marker({.after = std::array{faulted.get()}, .wants_event = true});
  gate.open(Error(ErrorKind::DeviceLost, "The kernel faulted."));
  EXPECT_THAT([&] { on_gpu->finish(); }, fails_with(ErrorKind::DeviceLost, "faulted"));
  EXPECT_THAT([&] { elsewhere->wait(); }, fails_with(ErrorKind::DeviceLost, "faulted"));
  EXPECT_EQ(before->state(), EventState::Complete);
  EXPECT_EQ(faulted->state(), EventState::Failed);
}

TEST_F(QueueTest, ARefusedCommandFailsItsCallOrIfItWasHeldItsEvent) {
  const BufferPtr buffer = filled(*on_cpu, 1);
  cpu.refuses_commands = true;
  EXPECT_THAT([&] { append(*on_cpu, buffer, 2); },
              fails_with(ErrorKind::OutOfResources, "refuses"));
  const EventPtr held = append(*on_cpu, buffer, 3, {user.get()});
  user->settle();
  EXPECT_THAT([&] { held->wait(); }, fails_with(ErrorKind::OutOfResources, "refuses"));
  cpu.refuses_commands = false;
  EXPECT_THAT(read(*on_cpu, buffer), Each(1));
}

TEST_F(QueueTest, OutOfOrderCommandsPassAHeldOneButNotABarrier) {
  const auto queue = Queue::create(cpu, {.out_of_order = true});
  const BufferPtr buffer = filled(*queue, 1);
  append(*queue, buffer, 3, {user.get()});
  const EventPtr marker = queue->marker({.wants_event = true});
  append(*queue, buffer, 2)->wait();
  queue->barrier();
  const EventPtr last = append(*queue, buffer, 4);
  EXPECT_EQ(marker->state(), EventState::Held);
  EXPECT_EQ(last->state(), EventState::Held);
  user->settle();
  queue->finish();
  EXPECT_THAT(read(*queue, buffer), Each(1234));
}

TEST_F(QueueTest, EventsAndWaitsWithinAQueueCostTheDeviceNothing) {
  const BufferPtr buffer = filled(*on_gpu, 1);
  gpu.commands = 0;
  Gate& gate = gpu.stall_next_command();
  const EventPtr first = append(*on_gpu, buffer, 2);
  const EventPtr second = append(*on_gpu, buffer, 3, {first.get()});
  on_gpu->marker({.wants_event = true});
  gate.open();
  second->wait();
  EXPECT_EQ(gpu.commands, 2);
  EXPECT_EQ(gpu.notifications, 0);
}

TEST_F(QueueTest, CallsBackInTheOrderOfStatesOnAnotherThreadWithNobodyWaiting) {
  const EventPtr event = append(*on_cpu, filled(*on_cpu, 1), 2, {user.get()});
  std::vector<EventState> reached;
  std::atomic<int> calls = 0;
  for (const EventState state : {EventState::Complete, EventState::Submitted}) {
    event->on(state, [&, state, caller = std::this_thread::get_id()](const Error* error) {
      EXPECT_EQ(error, nullptr);
      EXPECT_NE(std::this_thread::get_id(), caller);
      reached.push_back(state);
      ++calls;
    });
  }
  Gate& gate = cpu.stall_next_command();
  user->settle();
  catch_up_with(core::ServiceThread::callbacks());
  EXPECT_EQ(calls, 1);
  gate.open();
  ASSERT_TRUE(eventually([&] { return calls == 2; }));
  EXPECT_THAT(reached, ElementsAre(EventState::Submitted, EventState::Complete));
}

TEST_F(QueueTest, ProfilesTheDevicesTimeAndKeepsTheTimesInOrder) {
  const auto queue = Queue::create(gpu, {.profiles = true});
  gpu.dispatch_nanoseconds = 777;
  const EventPtr event = append(*queue, filled(*queue, 1), 2);
  event->wait();
  const core::EventTimes times = event->times();
  EXPECT_LE(times.queued, times.submitted);
  EXPECT_LE(times.submitted, times.started);
  EXPECT_EQ(times.ended - times.started, 777);
}

}  // namespace
}  // namespace plait::test
