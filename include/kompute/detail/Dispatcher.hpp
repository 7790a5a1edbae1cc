// Includes Vulkan-Hpp with a default dispatcher that asks Plait for each function.
#pragma once

#include "kompute/detail/Runtime.hpp"

namespace kp {
namespace detail {

struct Dispatcher;
inline Dispatcher& dispatcher();

}  // namespace detail
}  // namespace kp

#define VULKAN_HPP_DEFAULT_DISPATCHER ::kp::detail::dispatcher()
#define VULKAN_HPP_DEFAULT_DISPATCHER_TYPE ::kp::detail::Dispatcher
#include <vulkan/vulkan.hpp>

namespace kp {
namespace detail {

#if VK_HEADER_VERSION >= 301
using FunctionTable = vk::detail::DispatchLoaderDynamic;
#else
using FunctionTable = vk::DispatchLoaderDynamic;
#endif

struct Dispatcher : FunctionTable {
  Dispatcher() {
    init(find_vulkan_function);
    init(vk::Instance());
  }
};

inline Dispatcher& dispatcher() {
  static Dispatcher functions;
  return functions;
}

}  // namespace detail
}  // namespace kp
