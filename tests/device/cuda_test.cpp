// The CUDA back end on a fake driver.

#include <cstring>
#include <random>

#include "backend/cuda/cuda_device.hpp"
#include "device/fake_cuda.hpp"
#include "device/workbench.hpp"

namespace plait::test {
namespace {

using namespace std::chrono_literals;
using backend::cuda::Result;

auto find_devices() {
  return backend::cuda::find_devices(FakeCuda::driver());
}

TEST(CudaDiscovery, SaysWhyThereIsNoDevice) {
  EXPECT_THAT([] { backend::cuda::open_driver("libplait-no-such-driver.so"); },
              fails_with(ErrorKind::Unsupported, "There is no NVIDIA driver"));
  EXPECT_THAT([] { backend::cuda::open_driver("libm.so.6"); },
              fails_with(ErrorKind::Unsupported, "lacks cuInit"));
  FakeCuda fake;
  fake.fail_next("cuInit", Result::NoDevice);
  EXPECT_THAT(find_devices, fails_with(ErrorKind::Unsupported, "found no GPU"));
  fake.fail_next("cuInit", Result::IllegalAddress);
  EXPECT_THAT(find_devices, fails_with(ErrorKind::DeviceLost, "could not start: a fake error"));
  fake.capability_major = 6;
  EXPECT_THAT(find_devices, fails_with(ErrorKind::Unsupported, "compute capability 6.0"));
}

TEST(CudaDiscovery, CreatesAContextOnlyForTheGpuThatIsUsed) {
  FakeCuda fake;
  fake.gpus = 2;
  const auto devices = find_devices();
  ASSERT_EQ(devices.size(), 2);
  EXPECT_EQ(devices[1]->info().local_memory_bytes, 100 << 10);
  EXPECT_EQ(devices[1]->info().max_allocation_bytes, fake.memory_bytes / 8 * 7);
  EXPECT_EQ(fake.calls("cuDevicePrimaryCtxRetain"), 0);
  const auto stream = devices[1]->make_stream();
  EXPECT_EQ(fake.calls("cuDevicePrimaryCtxRetain"), 0);
  devices[1]->take_preparation()();
  EXPECT_EQ(fake.calls("cuDevicePrimaryCtxRetain"), 1);
  devices[1]->allocate(1, MemoryKind::Device);
  EXPECT_EQ(fake.calls("cuDevicePrimaryCtxRetain"), 1);
}

class Cuda : public testing::Test {
 protected:
  ~Cuda() override {
    fake.kernel_permits = INT32_MAX;
    EXPECT_EQ(FakeCuda::context_depth(), 0);
  }

  Dispatch dispatch(uint32_t value = 0) { return kernel.on(*data, value, make_line(64)); }
  Tick launch(uint32_t value = 0) { return stream->submit(dispatch(value)); }

  FakeCuda fake;
  std::unique_ptr<Device> device = std::move(find_devices()[0]);
  SimpleKernel kernel{*device, "data[get_global_id(0)] = value;"};
  std::unique_ptr<Memory> data = device->allocate(256, MemoryKind::Device);
  Bytes host = random_bytes(256);
  std::unique_ptr<Stream> stream = device->make_stream();
};

TEST_F(Cuda, MachineCodeComesFromTheDiskCache) {
  const int compiled = fake.calls("cuLinkComplete");
  const std::string body = fmt::format("data[1] = {}u;", std::random_device()());
  const SimpleKernel first(*device, body);
  const SimpleKernel second(*device, body);
  EXPECT_EQ(fake.calls("cuLinkComplete"), compiled + 1);
}

TEST_F(Cuda, AChainOfKernelsNeedsAtMostOneMarkerAndNoEvent) {
  for (int i = 0; i < 99; ++i) launch();
  run(*stream, dispatch());
  EXPECT_EQ(fake.launches().size(), 100);
  EXPECT_LE(fake.calls("cuStreamWriteValue64_v2"), 1);
  EXPECT_EQ(fake.calls("cuEventRecord"), 0);
}

TEST_F(Cuda, EachTickIsReportedWhileLaterKernelsRun) {
  fake.kernel_permits = 0;
  const std::array ticks{launch(), launch(), stream->submit(download(*data, host)), launch()};
  for (const int i : {0, 1}) {
    EXPECT_FALSE(stream->wait(ticks[i], 2ms));
    ++fake.kernel_permits;
    EXPECT_TRUE(stream->wait(ticks[i], 20s));
  }
  EXPECT_TRUE(stream->wait(ticks[2], 20s));
  EXPECT_FALSE(stream->wait(ticks[3], 2ms));
}

TEST_F(Cuda, ALongQueueStaysOutOfTheDriverAndKeepsItsArguments) {
  fake.kernel_permits = 0;
  for (uint32_t value = 0; value < 1500; ++value) launch(value);
  EXPECT_LT(fake.calls("cuLaunchKernel"), 1000);
  fake.kernel_permits = INT32_MAX;
  stream.reset();
  uint32_t expected = 0;
  for (const FakeLaunch& it : fake.launches()) {
    ASSERT_EQ(std::memcmp(&it.arguments[8], &expected, sizeof expected), 0);
    ++expected;
  }
  EXPECT_EQ(expected, 1500);
}

TEST_F(Cuda, ATallGridIsFolded) {
  run(*stream, kernel.on(*data, 0, make_grid({8, 140'000, 1}, {4, 2, 1})));
  const std::vector<FakeLaunch> launches = fake.launches();
  ASSERT_EQ(launches.size(), 2);
  EXPECT_EQ(launches[0].grid, (Size3{2, 65535, 1}));
  EXPECT_EQ(launches[1].grid, (Size3{2, 4465, 1}));
  EXPECT_EQ(launches[1].record.first_group, (Size3{0, 65535, 0}));
  EXPECT_EQ(launches[1].record.group_count, (Size3{2, 70'000, 1}));
}

TEST_F(Cuda, UnevenGroupsTakeALaunchForEachSize) {
  run(*stream, kernel.on(*data, 0, make_grid({11, 6, 2}, {4, 2, 3})));
  const std::vector<FakeLaunch> launches = fake.launches();
  ASSERT_EQ(launches.size(), 2);
  EXPECT_EQ(launches[0].grid, (Size3{2, 3, 1}));
  EXPECT_EQ(launches[0].block, (Size3{4, 2, 2}));
  EXPECT_EQ(launches[1].grid, (Size3{1, 3, 1}));
  EXPECT_EQ(launches[1].block, (Size3{3, 2, 2}));
  EXPECT_EQ(launches[1].record.first_group, (Size3{2, 0, 0}));
  EXPECT_EQ(launches[1].record.group_count, (Size3{3, 3, 1}));
  EXPECT_THAT(launches[0].record.whole_group, testing::ElementsAre(4, 2, 3, 0));
  EXPECT_THAT(launches[0].record.last_group, testing::ElementsAre(3, 2, 2, 0));
}

TEST_F(Cuda, ASmallUploadIsIssuedBehindARunningKernel) {
  fake.kernel_permits = 0;
  launch();
  stream->submit(upload(host, *data));
  EXPECT_EQ(fake.calls("cuLaunchKernel"), 2);
}

TEST_F(Cuda, AnUploadWaitsForAKernelThatMayWriteHostMemory) {
  const auto pinned = device->allocate(256, MemoryKind::Host);
  fake.kernel_permits = 0;
  stream->submit(kernel.on(*pinned, 0, make_line(64)));
  const Tick tick = stream->submit(upload(host, *data));
  EXPECT_FALSE(stream->wait(tick, 2ms));
  EXPECT_EQ(fake.calls("cuLaunchKernel"), 1);
  fake.kernel_permits = 1;
  EXPECT_EQ(contents(*stream, *data), host);
}

TEST_F(Cuda, APointerIntoPinnedMemoryIsNotStaged) {
  const auto pinned = device->allocate(1000, MemoryKind::Host);
  run(*stream, dispatch());
  const int allocations = fake.calls("cuMemHostAlloc");
  run(*stream, Copy{{.host = pinned->host_address() + 100}, {data.get()}, {256, 1, 1}});
  EXPECT_EQ(fake.calls("cuMemHostAlloc"), allocations);
}

TEST_F(Cuda, StreamsOfOneGpuWaitForEachOtherOnTheGpu) {
  const auto other = device->make_stream();
  fake.kernel_permits = 0;
  other->submit(Wait{stream.get(), launch()});
  const Tick tick = other->submit(Fill{data.get(), 0, 1, object_bytes('a')});
  EXPECT_EQ(fake.calls("cuStreamWaitEvent") + fake.calls("cuMemsetD8Async"), 2);
  EXPECT_FALSE(other->wait(tick, 2ms));
  fake.kernel_permits = 1;
  EXPECT_TRUE(other->wait(tick, 20s));
}

TEST_F(Cuda, AFaultFailsItsTickAndAllLaterOnes) {
  fake.kernel_permits = 1;
  const Tick good = launch();
  const Tick faulty = launch();
  const Tick read = stream->submit(download(*data, host));
  const Bytes before = host;
  std::atomic<bool> was_told = false;
  stream->notify(read, [&](const Error* error) { was_told = error != nullptr; });
  ASSERT_TRUE(eventually([&] { return fake.launches().size() == 2; }));
  fake.fault = Result::IllegalAddress;
  EXPECT_TRUE(eventually([&] { return was_told.load(); }));
  for (const Tick tick : {faulty, read, launch()}) {
    EXPECT_THAT([&] { stream->wait(tick, Stream::forever); },
                fails_with(ErrorKind::DeviceLost, "error 700"));
  }
  EXPECT_TRUE(stream->wait(good, 0ns));
  EXPECT_EQ(host, before);

  const auto other = device->make_stream();
  const Tick later = other->submit(dispatch());
  EXPECT_THAT([&] { other->wait(later, Stream::forever); },
              fails_with(ErrorKind::DeviceLost, "700"));
}

TEST_F(Cuda, ARefusedLaunchLeavesTheStreamUsable) {
  launch();
  fake.fail_next("cuLaunchKernel", Result::LaunchOutOfResources);
  EXPECT_THAT([&] { stream->submit(kernel.on(*data, 0, make_line(64, 32))); },
              fails_with(ErrorKind::OutOfResources, "launch kernel 'simple'"));
  run(*stream, dispatch());
  EXPECT_EQ(fake.launches().size(), 2);
}

TEST_F(Cuda, ADeferredLaunchFailsOnlyAfterEarlierWorkIsOver) {
  Gate gate;
  fake.kernel_permits = 0;
  stream->submit(gate.command());
  const Tick running = launch();
  const Tick refused = stream->submit(Fill{data.get(), 0, 1, object_bytes('a')});
  fake.fail_next("cuMemsetD8Async", Result::OutOfMemory);
  gate.open();
  EXPECT_FALSE(stream->wait(refused, 10ms));
  fake.kernel_permits = 1;
  EXPECT_THAT([&] { stream->wait(refused, Stream::forever); },
              fails_with(ErrorKind::OutOfDeviceMemory, "fill memory"));
  EXPECT_TRUE(stream->wait(running, 0ns));
}

TEST_F(Cuda, FreedMemoryIsKeptUntilItIsNeeded) {
  fake.memory_bytes = 10 << 20;
  const int allocations = fake.calls("cuMemAlloc_v2");
  for (int i = 0; i < 5; ++i) device->allocate(6 << 20, MemoryKind::Device);
  EXPECT_EQ(fake.calls("cuMemAlloc_v2"), allocations + 1);
  EXPECT_EQ(fake.calls("cuMemFree_v2"), 0);
  const auto larger = device->allocate(8 << 20, MemoryKind::Device);
  EXPECT_EQ(fake.calls("cuMemFree_v2"), 1);
  EXPECT_THAT([&] { device->allocate(3 << 20, MemoryKind::Device); },
              fails_with(ErrorKind::OutOfDeviceMemory, "allocate 3145728 bytes"));
}

class CudaBursts : public Cuda {
 protected:
  Tick burst(int length) {
    Tick last = 0;
    for (int i = 0; i < length; ++i) last = launch(++value);
    return last;
  }

  // Until a burst and its wait take one graph. A busy machine may cut some of them apart.
  void rehearse(int length) {
    ASSERT_TRUE(eventually([&] {
      const int before = driver_launches();
      const int direct = fake.calls("cuLaunchKernel");
      stream->wait(burst(length), Stream::forever);
      return driver_launches() == before + 1 && fake.calls("cuLaunchKernel") == direct;
    }));
  }

  int driver_launches() { return fake.calls("cuGraphLaunch") + fake.calls("cuLaunchKernel"); }

  void expect_all_values_in_order() {
    uint32_t expected = 0;
    for (const FakeLaunch& it : fake.launches()) {
      ++expected;
      ASSERT_EQ(std::memcmp(&it.arguments[8], &expected, sizeof expected), 0) << expected;
    }
    EXPECT_EQ(expected, value);
  }

  uint32_t value = 0;
};

TEST_F(CudaBursts, BecomeGraphsThatTakeNewArguments) {
  rehearse(5);
  rehearse(5);
  EXPECT_GT(fake.calls("cuGraphExecKernelNodeSetParams_v2"), 0);
  for (int round = 0; round < 4; ++round) stream->wait(burst(900), Stream::forever);
  expect_all_values_in_order();
}

TEST_F(CudaBursts, AnUnchangedGraphIsNotWrittenTo) {
  EXPECT_TRUE(eventually([&] {
    const int graphs = fake.calls("cuGraphLaunch");
    const int changes =
        fake.calls("cuGraphExecKernelNodeSetParams_v2") + fake.calls("cuGraphCreate");
    run(*stream, dispatch());
    return fake.calls("cuGraphLaunch") > graphs &&
           fake.calls("cuGraphExecKernelNodeSetParams_v2") + fake.calls("cuGraphCreate") == changes;
  }));
}

TEST_F(CudaBursts, AFlushOrAPollStartsWhatIsHeld) {
  for (const bool polls : {false, true}) {
    rehearse(5);
    const int before = driver_launches();
    const Tick tick = burst(1);
    polls ? void(stream->wait(tick, 0ns)) : stream->flush();
    EXPECT_EQ(driver_launches(), before + 1);
  }
}

TEST_F(CudaBursts, WhatIsHeldStartsWithNobodyWaiting) {
  rehearse(5);
  burst(3);
  EXPECT_TRUE(eventually([&] { return fake.launches().size() == value; }));
}

TEST_F(CudaBursts, EachTickOfAGraphIsReportedWhileLaterKernelsRun) {
  rehearse(5);
  fake.kernel_permits = 0;
  const Tick last = burst(5);
  for (Tick tick = last - 4; tick <= last; ++tick) {
    EXPECT_FALSE(stream->wait(tick, 2ms));
    ++fake.kernel_permits;
    EXPECT_TRUE(stream->wait(tick, 20s));
  }
}

TEST_F(CudaBursts, AnotherStreamWaitsForWhatIsHeld) {
  rehearse(5);
  const auto other = device->make_stream();
  fake.kernel_permits = 0;
  const Tick tick = other->submit(Wait{stream.get(), burst(2)});
  EXPECT_FALSE(other->wait(tick, 2ms));
  fake.kernel_permits = 2;
  EXPECT_TRUE(other->wait(tick, 20s));
}

TEST_F(CudaBursts, RunOneByOneIfTheirGraphFails) {
  for (const char* function : {"cuGraphExecKernelNodeSetParams_v2", "cuGraphLaunch"}) {
    rehearse(5);
    fake.fail_next(function, Result::OutOfMemory);
    rehearse(5);
  }
  expect_all_values_in_order();
}

TEST_F(CudaBursts, AKernelThatIsRefusedOnlyLaterFailsItsTick) {
  fake.kernel_permits = 0;
  const Tick running = launch();
  fake.fail_next("cuLaunchKernel", Result::OutOfMemory);
  const Tick refused = launch();
  EXPECT_FALSE(stream->wait(refused, 10ms));
  fake.kernel_permits = 1;
  EXPECT_THAT([&] { stream->wait(refused, Stream::forever); },
              fails_with(ErrorKind::OutOfDeviceMemory, "launch kernel 'simple'"));
  EXPECT_TRUE(stream->wait(running, 0ns));
}

TEST_F(CudaBursts, AFaultFailsWhatIsHeld) {
  rehearse(5);
  fake.fault = Result::IllegalAddress;
  EXPECT_THAT([&] { stream->wait(burst(5), Stream::forever); },
              fails_with(ErrorKind::DeviceLost, "error 700"));
}

TEST_F(CudaBursts, WhatHasFailedIsNotStartedAfterwards) {
  rehearse(5);
  // The stream asks the driver only now and then, and is about to.
  std::this_thread::sleep_for(1ms);
  fake.fail_next("cuStreamQuery", Result::IllegalAddress);
  fake.kernel_permits = 0;
  const Tick tick = burst(2);
  ASSERT_TRUE(eventually([&] {
    try {
      return stream->peek(tick);
    } catch (const Error&) {
      return true;
    }
  }));
  // Their code and memory may be gone by now.
  const int before = driver_launches();
  stream->flush();
  EXPECT_EQ(driver_launches(), before);
}

TEST_F(Cuda, RecordedKernelsReplayAsOneGraph) {
  const auto recording = device->prepare(std::vector<Command>(20, dispatch()));
  stream->replay(*recording);
  stream->wait(stream->replay(*recording), Stream::forever);
  EXPECT_EQ(fake.calls("cuGraphLaunch"), 2);
  EXPECT_EQ(fake.calls("cuLaunchKernel"), 0);
  EXPECT_EQ(fake.launches().size(), 40);

  fake.fail_next("cuGraphAddKernelNode_v2", Result::LaunchOutOfResources);
  EXPECT_THROW(device->prepare(std::vector<Command>(20, dispatch())), Error);
}

}  // namespace
}  // namespace plait::test
