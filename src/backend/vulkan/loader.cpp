#include "backend/vulkan/loader.hpp"

#include <dlfcn.h>

namespace plait::backend::vulkan {
namespace {

std::pair<ErrorKind, std::string_view> explain(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return {ErrorKind::OutOfHostMemory, "the host is out of memory"};
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return {ErrorKind::OutOfDeviceMemory, "the device is out of memory"};
    case VK_ERROR_TOO_MANY_OBJECTS:
      return {ErrorKind::OutOfResources, "there are too many objects"};
    case VK_ERROR_DEVICE_LOST:
      return {ErrorKind::DeviceLost, "the device was lost"};
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return {ErrorKind::Unsupported, "no driver is installed"};
    case VK_ERROR_LAYER_NOT_PRESENT:
      return {ErrorKind::Unsupported, "a layer that the environment names is missing"};
    default:
      return {ErrorKind::Unsupported, "the driver refused"};
  }
}

template <typename Function>
void find_function(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) {
    fail(ErrorKind::Unsupported, "The Vulkan loader lacks {}; Plait needs Vulkan 1.1.", name);
  }
}

Loader open_loader() {
  void* library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail(ErrorKind::Unsupported, "There is no Vulkan loader: {}.", dlerror());
  Loader loader;
#define PLAIT_FIND_FUNCTION(name) find_function(library, #name, loader.name);
  PLAIT_VULKAN_FUNCTIONS(PLAIT_FIND_FUNCTION)
  return loader;
}

}  // namespace

const Loader& vk() {
  static const Loader loader = open_loader();
  return loader;
}

void check(VkResult result, std::string_view action) {
  if (result >= VK_SUCCESS) return;
  const auto [kind, reason] = explain(result);
  fail(kind, "Vulkan could not {}: {} (error {}).", action, reason, static_cast<int>(result));
}

}  // namespace plait::backend::vulkan
