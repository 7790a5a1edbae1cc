// The Vulkan loader, opened at run time, and the ownership of what it makes.
#pragma once

#include <memory>
#include <vector>

#include <vulkan/vulkan_core.h>

#include "backend/common/waiting.hpp"
#include "base/error.hpp"

namespace plait::backend::vulkan {

// All are of Vulkan 1.1. The loader's own entry points serve every device, borrowed ones too.
#define PLAIT_VULKAN_FUNCTIONS(X)             \
  X(vkAllocateCommandBuffers)                 \
  X(vkAllocateDescriptorSets)                 \
  X(vkAllocateMemory)                         \
  X(vkBeginCommandBuffer)                     \
  X(vkBindBufferMemory)                       \
  X(vkBindImageMemory)                        \
  X(vkCmdBindDescriptorSets)                  \
  X(vkCmdBindPipeline)                        \
  X(vkCmdClearColorImage)                     \
  X(vkCmdCopyBuffer)                          \
  X(vkCmdCopyBufferToImage)                   \
  X(vkCmdCopyImage)                           \
  X(vkCmdCopyImageToBuffer)                   \
  X(vkCmdDispatch)                            \
  X(vkCmdFillBuffer)                          \
  X(vkCmdPipelineBarrier)                     \
  X(vkCmdPushConstants)                       \
  X(vkCmdResetQueryPool)                      \
  X(vkCmdWriteTimestamp)                      \
  X(vkCreateBuffer)                           \
  X(vkCreateCommandPool)                      \
  X(vkCreateComputePipelines)                 \
  X(vkCreateDescriptorPool)                   \
  X(vkCreateDescriptorSetLayout)              \
  X(vkCreateDevice)                           \
  X(vkCreateFence)                            \
  X(vkCreateImage)                            \
  X(vkCreateImageView)                        \
  X(vkCreateInstance)                         \
  X(vkCreatePipelineLayout)                   \
  X(vkCreateQueryPool)                        \
  X(vkCreateShaderModule)                     \
  X(vkDestroyBuffer)                          \
  X(vkDestroyCommandPool)                     \
  X(vkDestroyDescriptorPool)                  \
  X(vkDestroyDescriptorSetLayout)             \
  X(vkDestroyDevice)                          \
  X(vkDestroyFence)                           \
  X(vkDestroyImage)                           \
  X(vkDestroyImageView)                       \
  X(vkDestroyPipeline)                        \
  X(vkDestroyPipelineLayout)                  \
  X(vkDestroyQueryPool)                       \
  X(vkDestroyShaderModule)                    \
  X(vkEndCommandBuffer)                       \
  X(vkEnumerateDeviceExtensionProperties)     \
  X(vkEnumerateInstanceExtensionProperties)   \
  X(vkEnumeratePhysicalDevices)               \
  X(vkFreeMemory)                             \
  X(vkGetBufferMemoryRequirements)            \
  X(vkGetDeviceQueue)                         \
  X(vkGetFenceStatus)                         \
  X(vkGetImageMemoryRequirements)             \
  X(vkGetPhysicalDeviceFeatures2)             \
  X(vkGetPhysicalDeviceFormatProperties)      \
  X(vkGetPhysicalDeviceMemoryProperties)      \
  X(vkGetPhysicalDeviceProperties)            \
  X(vkGetPhysicalDeviceProperties2)           \
  X(vkGetPhysicalDeviceQueueFamilyProperties) \
  X(vkGetQueryPoolResults)                    \
  X(vkMapMemory)                              \
  X(vkQueueSubmit)                            \
  X(vkResetCommandPool)                       \
  X(vkResetFences)                            \
  X(vkUpdateDescriptorSets)                   \
  X(vkWaitForFences)

struct Loader {
#define PLAIT_DECLARE_FUNCTION(name) PFN_##name name = nullptr;
  PLAIT_VULKAN_FUNCTIONS(PLAIT_DECLARE_FUNCTION)
#undef PLAIT_DECLARE_FUNCTION
};

// Throws Unsupported if there is no loader.
const Loader& vk();

// Throws for an error code. `action` completes "Vulkan could not".
void check(VkResult result, std::string_view action);

// Calls `list(count, items)` in Vulkan's two steps.
template <typename Item>
std::vector<Item> enumerate(auto list) {
  uint32_t count = 0;
  list(&count, nullptr);
  std::vector<Item> items(count);
  list(&count, items.data());
  items.resize(count);
  return items;
}

template <typename Handle>
struct Destroyer {
  using Function = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  void operator()(Handle handle) const {
    if (!mark.is_inherited()) destroy(device, handle, nullptr);
  }

  VkDevice device = VK_NULL_HANDLE;
  Function destroy = nullptr;
  ProcessMark mark;
};

// An object of a device's.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle>>;

template <typename Info, typename Handle>
Owned<Handle> create(VkDevice device,
                     VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                     typename Destroyer<Handle>::Function destroy,
                     const std::type_identity_t<Info>& info, std::string_view action) {
  Handle handle = VK_NULL_HANDLE;
  check(make(device, &info, nullptr, &handle), action);
  return {handle, {device, destroy}};
}

}  // namespace plait::backend::vulkan
