#include "backend/vulkan/transfer.hpp"

#include "backend/common/host_transfer.hpp"
#include "backend/common/shapes.hpp"

namespace plait::backend::vulkan {
namespace {

constexpr VkImageSubresourceLayers only_layer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
constexpr VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
constexpr uint64_t largest_tile = 256 << 10;

void copy_image(VkCommandBuffer commands, const Copy& copy) {
  const Resource& from = resource_of(*copy.from.memory);
  const Resource& to = resource_of(*copy.to.memory);
  const ImageShape& shape = from.image ? from.shape : to.shape;
  const VkExtent3D extent{shape.width, shape.height, 1};
  if (from.image && to.image) {
    if (to.shape.width != shape.width || to.shape.height != shape.height) {
      fail(ErrorKind::InvalidArgument, "An image of {} x {} cannot be copied to one of {} x {}.",
           shape.width, shape.height, to.shape.width, to.shape.height);
    }
    const VkImageCopy region{only_layer, {}, only_layer, {}, extent};
    vk().vkCmdCopyImage(commands, from.image.get(), layout, to.image.get(), layout, 1, &region);
    return;
  }
  const VkBufferImageCopy region{.bufferOffset = (from.image ? copy.to : copy.from).offset,
                                 .imageSubresource = only_layer,
                                 .imageExtent = extent};
  if (from.image) {
    vk().vkCmdCopyImageToBuffer(commands, from.image.get(), layout, to.buffer.get(), 1, &region);
  } else {
    vk().vkCmdCopyBufferToImage(commands, from.buffer.get(), to.image.get(), layout, 1, &region);
  }
}

void clear_image(VkCommandBuffer commands, VkImage image, ByteView pattern) {
  if (std::ranges::max(pattern) != std::byte{0}) {
    fail(ErrorKind::InvalidArgument, "An image can be filled only with zeros.");
  }
  const VkClearColorValue zeros{};
  const VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  vk().vkCmdClearColorImage(commands, image, layout, &zeros, 1, &whole);
}

}  // namespace

void record_barrier(VkCommandBuffer commands) {
  constexpr VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  constexpr VkAccessFlags reads =
      VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, writes, reads | writes};
  vk().vkCmdPipelineBarrier(commands, stages, stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

void record_copy(VkCommandBuffer commands, const Copy& copy) {
  const Resource& from = resource_of(*copy.from.memory);
  const Resource& to = resource_of(*copy.to.memory);
  if (from.image || to.image) return copy_image(commands, copy);
  std::vector<VkBufferCopy> rows;
  for_each_box(copy.extent, {copy.extent[0], 1, 1}, [&](const Size3& origin, const Size3& extent) {
    const Copy row = part_of(copy, origin, extent);
    rows.push_back({row.from.offset, row.to.offset, extent[0]});
  });
  vk().vkCmdCopyBuffer(commands, from.buffer.get(), to.buffer.get(), rows.size(), rows.data());
}

// Vulkan fills only with one aligned word. Any other pattern is copied from a tile of it.
std::unique_ptr<Memory> record_fill(VkCommandBuffer commands, const Fill& fill,
                                    MemoryPool& pinned) {
  if (VkImage image = resource_of(*fill.memory).image.get()) {
    clear_image(commands, image, fill.pattern);
    return nullptr;
  }
  VkBuffer buffer = resource_of(*fill.memory).buffer.get();
  const FillPattern pattern(fill.pattern);
  if (uint32_t word = 0;
      fill.pattern.size() <= sizeof word && (fill.offset | fill.size) % sizeof word == 0) {
    pattern.write(reinterpret_cast<std::byte*>(&word), sizeof word, Stores::Cached);
    vk().vkCmdFillBuffer(commands, buffer, fill.offset, fill.size, word);
    return nullptr;
  }
  std::unique_ptr<Memory> tile = pinned.allocate(std::min(fill.size, largest_tile));
  pattern.write(tile->host_address(), tile->size(), Stores::Cached);
  std::vector<VkBufferCopy> places;
  for (uint64_t done = 0; done < fill.size; done += tile->size()) {
    places.push_back({0, fill.offset + done, std::min(tile->size(), fill.size - done)});
  }
  vk().vkCmdCopyBuffer(commands, resource_of(*tile).buffer.get(), buffer, places.size(),
                       places.data());
  return tile;
}

}  // namespace plait::backend::vulkan
