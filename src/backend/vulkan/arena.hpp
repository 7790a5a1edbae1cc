// Drivers allocate slowly, and some only 4,096 times, so resources get pieces of larger slabs.
#pragma once

#include "backend/vulkan/context.hpp"

namespace plait::backend::vulkan {

// A range of one of the driver's allocations. The allocation is freed with its last piece.
struct Piece {
  VkDeviceMemory memory = VK_NULL_HANDLE;
  uint64_t offset = 0;
  std::byte* host_address = nullptr;  // Of the piece, in memory of the kind Host.
};

class Arena {
 public:
  Arena(Context& context, MemoryKind kind) : context_(context), kind_(kind) {}

  std::shared_ptr<const Piece> allocate(const VkMemoryRequirements& needs);

 private:
  class Slab;

  uint32_t choose_type(uint32_t allowed) const;

  Context& context_;
  const MemoryKind kind_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Slab>> slabs_;
  std::shared_ptr<Slab> first_;  // It stays, so that small resources can come and go cheaply.
};

}  // namespace plait::backend::vulkan
