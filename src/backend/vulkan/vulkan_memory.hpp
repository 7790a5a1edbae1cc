#pragma once

#include "backend/common/block_pool.hpp"
#include "backend/vulkan/arena.hpp"

namespace plait::backend::vulkan {

// A buffer or an image, with its memory.
struct Resource {
  uint64_t size() const { return bytes; }

  uint64_t serial = 0;  // Unlike a handle, it is never used again.
  uint64_t bytes = 0;
  std::shared_ptr<const Piece> piece;
  Owned<VkBuffer> buffer;
  Owned<VkImage> image;
  Owned<VkImageView> view;
  ImageShape shape;
};

class MemoryPool {
 public:
  MemoryPool(Context& context, MemoryKind kind);

  std::unique_ptr<Memory> allocate(uint64_t size);
  // Waits for the first queue, which gives the image its layout.
  std::unique_ptr<Memory> allocate_image(const ImageShape& shape);

 private:
  Resource make_buffer(uint64_t size);

  Context& context_;
  Arena arena_;
  BlockPool<Resource> buffers_;
};

// `memory` must come from a MemoryPool.
const Resource& resource_of(const Memory& memory);

}  // namespace plait::backend::vulkan
