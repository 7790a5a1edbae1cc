#include "backend/backends.hpp"
#include "device/vulkan_bench.hpp"

namespace plait::test {
namespace {

namespace vulkan = backend::vulkan;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string multiply = R"(
  layout(binding = 0) buffer Data { uint data[]; };
  layout(push_constant) uniform Push { uint value; };
  void main() { data[gl_GlobalInvocationID.x] *= value; })";

using VulkanInterop = VulkanTest;
PLAIT_ON_VULKAN(VulkanInterop);

TEST_P(VulkanInterop, ValidationSeesAMissingBarrier) {
  const auto data = zeros(4);
  const auto raw = vulkan::begin_raw_commands(device(), 0);
  const auto fill_twice = [&] {
    for (const uint32_t value : {1, 2}) {
      PLAIT_VK(vkCmdFillBuffer)(raw->handle(), vulkan::buffer_of(*data), 0, 16, value);
    }
  };
  EXPECT_THAT(validation_messages_of(fill_twice), HasSubstr("SYNC-HAZARD-WRITE"));
}

TEST_P(VulkanInterop, RawCommandsMixWithPlaits) {
  TestShader shader(device(), multiply);
  const auto data = zeros(4);
  const auto raw = vulkan::begin_raw_commands(device(), 0);
  PLAIT_VK(vkCmdFillBuffer)(raw->handle(), vulkan::buffer_of(*data), 0, 12, 1);
  raw->record(shader.on({data.get()}, {2, 1, 1}, 3));
  raw->bind(shader.on({data.get()}, {1, 1, 1}, 5));
  PLAIT_VK(vkCmdDispatch)(raw->handle(), 1, 1, 1);
  EXPECT_THAT([&] { stream->submit(Native{raw.get()}); },
              fails_with(ErrorKind::InvalidArgument, "only once finished"));
  raw->finish();
  for (const uint32_t last : {8, 9}) {
    stream->submit(Fill{data.get(), 0, 16, object_bytes(last)});
    stream->submit(Native{raw.get()});
    EXPECT_THAT(words(*data), ElementsAre(15, 3, 1, last));
  }
}

TEST_P(VulkanInterop, ARecordingRunsOnEachOfSeveralQueues) {
  const uint32_t usual = vulkan::handles_of(device()).queues.at(0).family;
  std::vector<uint32_t> families{usual, usual};
  std::array<VkQueueFamilyProperties, 16> offered{};
  uint32_t count = offered.size();
  PLAIT_VK(vkGetPhysicalDeviceQueueFamilyProperties)
  (vulkan::physical_device_of(device()), &count, offered.data());
  for (uint32_t family = 0; family < count; ++family) {
    if ((offered[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) families.push_back(family);
  }
  const std::array<std::string, 3> extensions{"VK_EXT_shader_atomic_float",
                                              "VK_KHR_push_descriptor", "VK_no_such_extension"};
  const auto opened = vulkan::open_again(device(), families, extensions);
  TestShader shader(*opened, multiply);
  const auto data = opened->allocate(16, MemoryKind::Device);
  const auto recording =
      opened->prepare(std::vector<Command>{shader.on({data.get()}, {4, 1, 1}, 2)});
  std::vector<std::unique_ptr<Stream>> streams;
  Tick tick = streams.emplace_back(opened->make_stream())
                  ->submit(Fill{data.get(), 0, 16, object_bytes(uint32_t{1})});
  for (uint32_t queue = 0; queue < families.size(); ++queue) {
    const Wait earlier{streams.back().get(), tick};
    streams.emplace_back(opened->make_stream_on(queue))->submit(earlier);
    tick = streams.back()->replay(*recording);
  }
  EXPECT_THAT(contents<uint32_t>(*streams.back(), *data), Each(1 << families.size()));

  EXPECT_THAT([&] { opened->make_stream_on(families.size()); },
              fails_with(ErrorKind::InvalidArgument, "There is no queue"));
  EXPECT_THAT([&] { vulkan::open_again(device(), std::array{99U}, {}); },
              fails_with(ErrorKind::InvalidArgument, "Queue family 99"));
}

TEST_P(VulkanInterop, ABorrowedDeviceNeedsNoFeature) {
  const float priority = 1;
  vulkan::QueueHandle queue{.family = vulkan::handles_of(device()).queues.at(0).family};
  const VkDeviceQueueCreateInfo queue_info{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue.family, 1, &priority};
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue_info};
  vulkan::DeviceHandles own{.physical_device = vulkan::physical_device_of(device())};
  ASSERT_EQ(PLAIT_VK(vkCreateDevice)(own.physical_device, &info, nullptr, &own.device), VK_SUCCESS);
  PLAIT_VK(vkGetDeviceQueue)(own.device, queue.family, 0, &queue.queue);
  {
    const auto borrowed = vulkan::borrow(own);
    const auto data = borrowed->allocate(8, MemoryKind::Device);
    EXPECT_THAT([&] { borrowed->make_stream(); },
                fails_with(ErrorKind::InvalidArgument, "There is no queue 0"));
    for (int call = 0; call < 2; ++call) EXPECT_EQ(vulkan::add_queue(*borrowed, queue), 0);
    TestShader shader(*borrowed, multiply);
    const auto on = borrowed->make_stream();
    on->submit(Fill{data.get(), 0, 8, object_bytes(uint32_t{6})});
    on->submit(shader.on({data.get()}, {2, 1, 1}, 7));
    EXPECT_THAT(contents<uint32_t>(*on, *data), Each(42));
  }
  // Validation names any object that was left behind.
  PLAIT_VK(vkDestroyDevice)(own.device, nullptr);
}

TEST_P(VulkanInterop, ManyBuffersShareAllocationsWithoutOverlap) {
  const auto opened = vulkan::open_again(device(), {}, {});
  std::map<const std::byte*, std::unique_ptr<Memory>> buffers;
  for (uint64_t i = 0; i < 6000; ++i) {  // More than NVIDIA's and AMD's drivers allocate.
    auto made = opened->allocate(1 + i * 7919 % 9000, MemoryKind::Host);
    const std::byte* address = made->host_address();
    ASSERT_TRUE(buffers.emplace(address, std::move(made)).second);
    if (i % 5 == 0) buffers.erase(address);
  }
  const std::byte* end = nullptr;
  for (const auto& [address, memory] : buffers) {
    ASSERT_GE(address, std::exchange(end, address + memory->size()));
  }
}

TEST_P(VulkanInterop, ImagesReuseTheRoomOfFreedOnes) {
  std::vector<std::pair<Bytes, std::unique_ptr<Memory>>> images(7);
  for (uint32_t i = 0; i < 100; ++i) {
    auto& [pixels, image] = images[i * i % 11 % images.size()];
    if (image) EXPECT_TRUE(contents(*stream, *image) == pixels) << i;
    image.reset();
    image = device().allocate_image({1 + i * 37 % 200, 1 + i * 53 % 100, 1});
    pixels = random_bytes(image->size());
    run(*stream, upload(pixels, *image));
  }
}

TEST(VulkanDiscovery, ListsADriverForTheCpuOnlyOnRequest) {
  const backend::Discovery none;
  EXPECT_EQ(backend::discover_shader_only_devices("vulkan", none).devices.size(),
            vulkan_devices().size());
  EXPECT_TRUE(backend::discover_shader_only_devices("cpu", none).devices.empty());
  for (const auto& device : backend::discover_shader_only_devices("", none).devices) {
    EXPECT_EQ(device->info().kind, DeviceKind::Gpu);
  }
}

}  // namespace
}  // namespace plait::test
