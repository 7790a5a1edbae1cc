// Brings in Vulkan-Hpp. Unless the program has included it already or has chosen a dispatcher, its
// calls go through Plait, so that the program need not link the Vulkan loader.
#pragma once

// Programs written for Kompute count on these.
#include <array>
#include <cstring>
#include <fstream>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "kompute/detail/Runtime.hpp"

#if defined(VULKAN_HPP) || defined(VK_NO_PROTOTYPES) || defined(VULKAN_HPP_DEFAULT_DISPATCHER) || \
    defined(VULKAN_HPP_NO_DEFAULT_DISPATCHER) || defined(VULKAN_HPP_DISPATCH_LOADER_DYNAMIC)
#define PLAIT_DISPATCHES_VULKAN false
#include <vulkan/vulkan.hpp>
#else
#define PLAIT_DISPATCHES_VULKAN true
#include "kompute/detail/Dispatcher.hpp"
#endif

#ifndef KOMPUTE_VK_API_VERSION
#define KOMPUTE_VK_API_VERSION VK_API_VERSION_1_1
#endif

namespace kp {
namespace detail {

template <typename Handle>
typename Handle::CType plain(const std::shared_ptr<Handle>& handle) {
  return handle ? static_cast<typename Handle::CType>(*handle) : nullptr;
}

inline std::shared_ptr<Runtime> borrow(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
                                       const std::shared_ptr<vk::Device>& device,
                                       const std::shared_ptr<vk::Queue>& queue = nullptr,
                                       uint32_t family = 0) {
  return borrow_runtime(nullptr, plain(physicalDevice), plain(device), plain(queue), family);
}

inline Commands& commands_of(const vk::CommandBuffer& commandBuffer) {
  return commands_of(static_cast<VkCommandBuffer>(commandBuffer));
}

// What a pointer that `destroy` resets points to.
template <typename Pointer>
auto& alive(const Pointer& pointer, const char* complaint) {
  if (!pointer) throw std::runtime_error(complaint);
  return *pointer;
}

}  // namespace detail
}  // namespace kp
