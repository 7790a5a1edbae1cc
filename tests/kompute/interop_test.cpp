// Where programs use vk:: themselves. This one does not link the Vulkan loader.
#include <bit>

#include "base/options.hpp"
#include "kompute/kompute_test.hpp"

namespace plait::test {
namespace {

class Handles : public KomputeTest {};
class OnVulkan : public KomputeTest {};
PLAIT_ON_KOMPUTE_DEVICES(Handles);
PLAIT_ON_KOMPUTE_DEVICES(OnVulkan, true);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(OnVulkan);

TEST(KomputeDevices, IncludeOneOfVulkanUnlessTheEnvironmentLeavesItOut) {
  EXPECT_EQ(kompute_devices(true).empty(), options().devices.find("vulkan") == std::string::npos);
}

TEST_P(Handles, ListedDeviceDescribesItself) {
  const vk::PhysicalDevice device = manager.listDevices().at(GetParam());
  const vk::PhysicalDeviceProperties properties = manager.getDeviceProperties();
  EXPECT_EQ(properties.deviceName.data(), core::shader_device(GetParam())->info().name);
  EXPECT_STREQ(device.getProperties().deviceName, properties.deviceName);
  EXPECT_GE(properties.limits.maxComputeWorkGroupSize[0], 128U);
  EXPECT_GT(properties.limits.timestampPeriod, 0);
  EXPECT_GT(device.getMemoryProperties().memoryHeaps[0].size, 0U);
  EXPECT_TRUE(device.getQueueFamilyProperties().at(0).queueFlags & vk::QueueFlagBits::eCompute);
  EXPECT_THAT(manager.getVkInstance()->enumeratePhysicalDevices(), testing::Contains(device));
}

TEST_P(Handles, RawCommandsRunInOrderOnVulkanAndAreRefusedElsewhere) {
  const auto algorithm = appender(x, 2);
  const auto dispatch_two = std::make_shared<Custom>([&](const vk::CommandBuffer& commands) {
    algorithm->recordBindCore(commands);
    commands.dispatch(2, 1, 1);
  });
  const auto fill = std::make_shared<Custom>([&](const vk::CommandBuffer& commands) {
    commands.fillBuffer(*x->getPrimaryBuffer(), 0, x->memorySize(), std::bit_cast<uint32_t>(1.0F));
  });
  if (!is_vulkan()) {
    EXPECT_REFUSED(sequence->record(fill), "no Vulkan handle");
    EXPECT_REFUSED(sequence->record(dispatch_two), "vkCmdDispatch, which needs a Vulkan device");
    EXPECT_THROW(static_cast<void>(manager.listDevices().at(GetParam()).createDevice({})),
                 vk::FeatureNotPresentError);
    return;
  }
  sequence->record(fill)->record(dispatch_two)->record<kp::OpAlgoDispatch>(appender(x, 3));
  for (int run = 0; run < 4; ++run) {
    sequence->eval();
    EXPECT_THAT(downloaded(x), ElementsAre(123, 123, 13));
  }
}

TEST_P(OnVulkan, DescriptorsNameTheRealResources) {
  EXPECT_EQ(x->constructDescriptorSet({}, 2).pBufferInfo->buffer, *x->getPrimaryBuffer());
  const auto image = manager.image(2, 2, 1);
  EXPECT_TRUE(*image->getPrimaryImage());
  EXPECT_TRUE(image->constructDescriptorSet({}, 0).pImageInfo->imageView);
  EXPECT_REFUSED(manager.image(2, 2, 1, Types::eHost)->getPrimaryImage(), "make it eDevice");
}

TEST_P(OnVulkan, ManagerWithItsOwnQueuesIsAnotherDevice) {
  EXPECT_REFUSED(kp::Manager(GetParam(), {99}), "family 99");
  kp::Manager other(GetParam(), {0});
  EXPECT_REFUSED(other.sequence()->record<kp::OpSyncLocal>({x}), "another device");
  EXPECT_REFUSED(other.algorithm({other.tensor({1}), x}, shader(R"(
      layout(binding = 1) buffer X { float x; };
      void main() { x = 1; })")),
                 "another device");
}

// Validation reports anything that is still alive when the device is destroyed.
TEST_P(OnVulkan, BorrowedDeviceRunsAndIsLeftClean) {
  const auto instance = manager.getVkInstance();
  const auto physical = std::make_shared<vk::PhysicalDevice>(manager.listDevices().at(GetParam()));
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queues({}, 0, 1, &priority);
  const auto device = std::make_shared<vk::Device>(physical->createDevice({{}, 1, &queues}));
  const auto queue = std::make_shared<vk::Queue>(device->getQueue(0, 0));

  kp::Manager outlives_device(instance, physical, device, queue, 0);
  std::shared_ptr<kp::TensorT<float>> tensor;
  {
    kp::Manager without_queue(instance, physical, device);
    EXPECT_REFUSED(without_queue.sequence(), "needs a queue");
    tensor = without_queue.tensor({1, 2});
  }
  {
    const auto algorithm = std::make_shared<kp::Algorithm>(
        device, kp::MemoryList{tensor}, append_digit(), kp::Workgroup{}, Floats(), Floats{3});
    const auto steps = std::make_shared<kp::Sequence>(physical, device, queue, 0);
    steps->eval<kp::OpSyncDevice>({tensor})->eval<kp::OpAlgoDispatch>(algorithm)->eval()->eval();
    const auto copy = std::make_shared<kp::TensorT<float>>(physical, device, 2, Types::eHost);
    outlives_device.sequence()->eval<kp::OpCopy>({tensor, copy});
    EXPECT_THAT(copy->vector(), ElementsAre(1333, 2333));
  }
  tensor->destroy();
  device->destroy();
}

}  // namespace
}  // namespace plait::test
