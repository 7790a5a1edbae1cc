#include "backend/vulkan/vulkan_memory.hpp"

#include <bit>

namespace plait::backend::vulkan {
namespace {

constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

class VulkanMemory final : public Memory {
 public:
  VulkanMemory(Resource resource, uint64_t size, BlockPool<Resource>* pool)
      : resource_(std::move(resource)), size_(size), pool_(pool) {}
  ~VulkanMemory() override {
    if (pool_ != nullptr) pool_->give(std::move(resource_));
  }

  uint64_t size() const override { return size_; }
  std::byte* host_address() const override { return resource_.piece->host_address; }
  const Resource& resource() const { return resource_; }

 private:
  Resource resource_;
  uint64_t size_;
  BlockPool<Resource>* pool_;
};

uint64_t next_serial() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

VkFormat format_of(const ImageShape& shape) {
  // By ChannelType, then for one, two and four channels.
  static constexpr std::array<std::array<VkFormat, 3>, 7> formats{{
      {VK_FORMAT_R32_SFLOAT, VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT},
      {VK_FORMAT_R32_SINT, VK_FORMAT_R32G32_SINT, VK_FORMAT_R32G32B32A32_SINT},
      {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32A32_UINT},
      {VK_FORMAT_R16_SINT, VK_FORMAT_R16G16_SINT, VK_FORMAT_R16G16B16A16_SINT},
      {VK_FORMAT_R16_UINT, VK_FORMAT_R16G16_UINT, VK_FORMAT_R16G16B16A16_UINT},
      {VK_FORMAT_R8_SINT, VK_FORMAT_R8G8_SINT, VK_FORMAT_R8G8B8A8_SINT},
      {VK_FORMAT_R8_UINT, VK_FORMAT_R8G8_UINT, VK_FORMAT_R8G8B8A8_UINT},
  }};
  return formats.at(static_cast<size_t>(shape.type)).at(std::countr_zero(shape.channels));
}

void check_image(const Adapter& adapter, const ImageShape& shape) {
  const uint32_t longest = adapter.limits().maxImageDimension2D;
  if (std::max(shape.width, shape.height) > longest) {
    fail(ErrorKind::Unsupported, "An image of {} x {} is too large: {} takes sides of up to {}.",
         shape.width, shape.height, adapter.info.name, longest);
  }
  VkFormatProperties format{};
  vk().vkGetPhysicalDeviceFormatProperties(adapter.handle, format_of(shape), &format);
  if ((format.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) == 0) {
    fail(ErrorKind::Unsupported, "{} has no storage images of {} channels in {} bytes.",
         adapter.info.name, shape.channels, shape.pixel_bytes());
  }
}

void enter_general_layout(VkCommandBuffer commands, VkImage image) {
  const VkImageMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
      .oldLayout = VK_IMAGE_LAYOUT_UNDEFINED,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .image = image,
      .subresourceRange = whole_image};
  vk().vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                            &barrier);
}

}  // namespace

MemoryPool::MemoryPool(Context& context, MemoryKind kind)
    : context_(context),
      arena_(context, kind),
      buffers_(std::min(context.adapter().info.memory_bytes / 8, uint64_t{1} << 30)) {}

std::unique_ptr<Memory> MemoryPool::allocate(uint64_t size) {
  Resource buffer = buffers_.take(std::max<uint64_t>(size, 1),
                                  [&](uint64_t bytes) { return make_buffer(bytes); });
  return std::make_unique<VulkanMemory>(std::move(buffer), size, &buffers_);
}

Resource MemoryPool::make_buffer(uint64_t size) {
  const DeviceInfo& device = context_.adapter().info;
  if (size > device.max_allocation_bytes) {
    fail(ErrorKind::OutOfDeviceMemory, "Cannot allocate {} bytes: the limit of {} is {}.", size,
         device.name, device.max_allocation_bytes);
  }
  VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = size,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
               VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
  if (context_.has_device_addresses()) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  context_.share(info);
  Resource made{.serial = next_serial(),
                .bytes = size,
                .buffer = create(context_.device(), vk().vkCreateBuffer, vk().vkDestroyBuffer, info,
                                 "make a buffer")};
  VkMemoryRequirements needs{};
  vk().vkGetBufferMemoryRequirements(context_.device(), made.buffer.get(), &needs);
  made.piece = arena_.allocate(needs);
  check(vk().vkBindBufferMemory(context_.device(), made.buffer.get(), made.piece->memory,
                                made.piece->offset),
        "make a buffer");
  return made;
}

std::unique_ptr<Memory> MemoryPool::allocate_image(const ImageShape& shape) {
  constexpr std::string_view action = "make an image";
  check_image(context_.adapter(), shape);
  VkDevice device = context_.device();
  VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                         .imageType = VK_IMAGE_TYPE_2D,
                         .format = format_of(shape),
                         .extent = {shape.width, shape.height, 1},
                         .mipLevels = 1,
                         .arrayLayers = 1,
                         .samples = VK_SAMPLE_COUNT_1_BIT,
                         .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                  VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_STORAGE_BIT};
  context_.share(info);
  Resource made{.serial = next_serial(),
                .image = create(device, vk().vkCreateImage, vk().vkDestroyImage, info, action),
                .shape = shape};
  VkMemoryRequirements needs{};
  vk().vkGetImageMemoryRequirements(device, made.image.get(), &needs);
  // An image may not share a page of this size with a buffer.
  needs.alignment = std::max(needs.alignment, context_.adapter().limits().bufferImageGranularity);
  needs.size = round_up(needs.size, needs.alignment);
  try {
    made.piece = arena_.allocate(needs);
  } catch (const Error&) {
    buffers_.clear();
    made.piece = arena_.allocate(needs);
  }
  check(vk().vkBindImageMemory(device, made.image.get(), made.piece->memory, made.piece->offset),
        action);
  made.view = create(device, vk().vkCreateImageView, vk().vkDestroyImageView,
                     {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                      .image = made.image.get(),
                      .viewType = VK_IMAGE_VIEW_TYPE_2D,
                      .format = info.format,
                      .subresourceRange = whole_image},
                     action);
  context_.run_now([&](VkCommandBuffer it) { enter_general_layout(it, made.image.get()); });
  return std::make_unique<VulkanMemory>(std::move(made), shape.bytes(), nullptr);
}

const Resource& resource_of(const Memory& memory) {
  return static_cast<const VulkanMemory&>(memory).resource();
}

}  // namespace plait::backend::vulkan
