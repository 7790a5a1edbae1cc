#include "core/core_test.hpp"

namespace plait::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using LifetimeTest = CoreTest;

TEST_F(LifetimeTest, WorkInFlightKeepsItsObjectsWhichThenGoWithNobodyWaiting) {
  std::atomic<bool> destroyed = false;
  std::vector<int> result(count);
  BufferPtr buffer = filled(*on_gpu, 1);
  buffer->on_destruction([&] { destroyed = true; });
  Gate& gate = gpu.stall_next_command();
  append(*on_gpu, buffer, 2);
  on_gpu->copy({buffer}, {.host = reinterpret_cast<std::byte*>(result.data())}, {bytes, 1, 1});
  buffer.reset();
  on_gpu.reset();
  catch_up_with(core::ServiceThread::callbacks());
  EXPECT_FALSE(destroyed);
  EXPECT_EQ(gpu.bytes_allocated, bytes);

  gate.open();
  ASSERT_TRUE(eventually([&] { return destroyed && gpu.streams == 0; }));
  EXPECT_EQ(gpu.bytes_allocated, 0);
  EXPECT_THAT(result, Each(12));
  EXPECT_EQ(gpu.notifications, 0);
}

TEST_F(LifetimeTest, AHeldCommandOutlivesItsQueue) {
  const BufferPtr buffer = filled(*on_cpu, 1);
  on_gpu->fill(buffer, whole, object_bytes(2), {.after = std::array{user.get()}});
  on_gpu.reset();
  user->settle();
  ASSERT_TRUE(eventually([&] { return gpu.streams == 0; }));
  EXPECT_THAT(read(*on_cpu, buffer), Each(2));
}

TEST_F(LifetimeTest, DestructorCallbacksRunLatestFirstAndASubBuffersBeforeItsParents) {
  std::vector<int> order;
  BufferPtr parent = new_buffer();
  auto part = std::make_shared<Buffer>(parent, core::Range{0, 4});
  parent->on_destruction([&] { order.push_back(1); });
  parent->on_destruction([&] { order.push_back(2); });
  part->on_destruction([&] { order.push_back(3); });
  parent.reset();
  part.reset();
  catch_up_with(core::ServiceThread::callbacks());
  EXPECT_THAT(order, ElementsAre(3, 2, 1));
}

TEST_F(LifetimeTest, AnAllocationWaitsForTheMemoryOfReleasedBuffers) {
  gpu.capacity = bytes;
  Gate& gate = gpu.stall_next_command();
  on_gpu->fill(new_buffer(), whole, object_bytes(1));
  const auto other = Queue::create(gpu);
  auto second = std::async(std::launch::async, [&] { return filled(*other, 2); });
  EXPECT_EQ(second.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  gate.open();
  const BufferPtr kept = second.get();
  EXPECT_THAT(read(*other, kept), Each(2));
  EXPECT_THAT([&] { filled(*other, 3); }, fails_with(ErrorKind::OutOfDeviceMemory, "no room"));
}

TEST_F(LifetimeTest, AForkedChildCanStillHaveItsCallbacksRun) {
  GTEST_FLAG_SET(death_test_style, "fast");
  catch_up_with(core::ServiceThread::callbacks());
  const auto in_child = [&] {
    std::atomic<bool> called = false;
    new_buffer()->on_destruction([&] { called = true; });
    std::_Exit(eventually([&] { return called.load(); }) ? 0 : 1);
  };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "");
}

TEST_F(LifetimeTest, ExitWaitsForACompileBeforeItRunsTheHandlersOfThatCompile) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_while_compiling = [] {
    static std::atomic<bool> compiling = false;
    core::ServiceThread::compiler().post([] {
      std::atexit([] { std::_Exit(compiling ? 1 : 0); });
      compiling = true;
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
      compiling = false;
    });
    eventually([] { return compiling.load(); });
    std::exit(2);
  };
  EXPECT_EXIT(exit_while_compiling(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace plait::test
