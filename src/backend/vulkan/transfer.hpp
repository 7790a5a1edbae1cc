// Copies and fills as Vulkan commands.
#pragma once

#include "backend/vulkan/vulkan_memory.hpp"

namespace plait::backend::vulkan {

// Orders the shaders and transfers after it behind those before it.
void record_barrier(VkCommandBuffer commands);

// Both sides are Memory.
void record_copy(VkCommandBuffer commands, const Copy& copy);

// Returns memory from `pinned` that the commands read, if they need any.
std::unique_ptr<Memory> record_fill(VkCommandBuffer commands, const Fill& fill, MemoryPool& pinned);

}  // namespace plait::backend::vulkan
