// The functions behind a program's calls of vk::. They are the Vulkan loader's, which is opened at
// the first such call. Those that can be given a stand-in, or the null command buffer of a device
// without Vulkan, have a guard in front.
#include <dlfcn.h>

#include "api/kompute/commands.hpp"
#include "api/kompute/stand_ins.hpp"
#include "base/log.hpp"

// clang-format off
#define PLAIT_GUARDED_FUNCTIONS(X)                                                                 \
  X(vkCreateDevice) X(vkDestroyInstance) X(vkEnumerateDeviceExtensionProperties)                   \
  X(vkEnumerateDeviceLayerProperties) X(vkEnumeratePhysicalDeviceGroups)                           \
  X(vkEnumeratePhysicalDevices) X(vkGetPhysicalDeviceExternalBufferProperties)                     \
  X(vkGetPhysicalDeviceExternalFenceProperties) X(vkGetPhysicalDeviceExternalSemaphoreProperties)  \
  X(vkGetPhysicalDeviceFeatures) X(vkGetPhysicalDeviceFeatures2)                                   \
  X(vkGetPhysicalDeviceFormatProperties) X(vkGetPhysicalDeviceFormatProperties2)                   \
  X(vkGetPhysicalDeviceImageFormatProperties) X(vkGetPhysicalDeviceImageFormatProperties2)         \
  X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceMemoryProperties2)                   \
  X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceProperties2)                               \
  X(vkGetPhysicalDeviceQueueFamilyProperties) X(vkGetPhysicalDeviceQueueFamilyProperties2)         \
  X(vkGetPhysicalDeviceSparseImageFormatProperties)                                                \
  X(vkGetPhysicalDeviceSparseImageFormatProperties2) X(vkGetPhysicalDeviceToolProperties)          \
  X(vkCmdBindDescriptorSets) X(vkCmdBindPipeline) X(vkCmdBlitImage) X(vkCmdClearColorImage)        \
  X(vkCmdCopyBuffer) X(vkCmdCopyBufferToImage) X(vkCmdCopyImage) X(vkCmdCopyImageToBuffer)         \
  X(vkCmdDispatch) X(vkCmdDispatchBase) X(vkCmdDispatchIndirect) X(vkCmdExecuteCommands)           \
  X(vkCmdFillBuffer) X(vkCmdPipelineBarrier) X(vkCmdPipelineBarrier2) X(vkCmdPushConstants)        \
  X(vkCmdResetEvent) X(vkCmdResetQueryPool) X(vkCmdSetEvent) X(vkCmdUpdateBuffer)                  \
  X(vkCmdWaitEvents) X(vkCmdWriteTimestamp)
// clang-format on

namespace plait::kompute {
namespace {

// Vulkan's convention for a failed call, which one that returns nothing ignores.
VkResult lacks_function() {
  log(LogLevel::Warning, "The program called a Vulkan function that no installed loader exports.");
  return VK_ERROR_INCOMPATIBLE_DRIVER;
}

PFN_vkVoidFunction find_in_loader(const char* name) {
  static void* const loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  void* function = loader != nullptr ? dlsym(loader, name) : nullptr;
  return reinterpret_cast<PFN_vkVoidFunction>(
      function != nullptr ? function : reinterpret_cast<void*>(lacks_function));
}

// Vulkan-Hpp's wrappers may not throw.
VkResult refuse(std::string_view name) {
  // Commands take effect in order anyway.
  if (name.starts_with("vkCmdPipelineBarrier")) return VK_SUCCESS;
  const Error error(
      ErrorKind::Unsupported,
      fmt::format("The program called {}, which needs a Vulkan device: set PLAIT_DEVICES=vulkan.",
                  name));
  if (Commands* commands = Commands::current()) {
    commands->refuse(error);
  } else {
    log(LogLevel::Warning, "{}", error.what());
  }
  return VK_ERROR_FEATURE_NOT_PRESENT;
}

template <typename Name, typename Result, typename Handle, typename... Rest>
Result guard(Handle handle, Rest... rest) {
  using Function = Result (*)(Handle, Rest...);
  constexpr const char* name = Name()();
  static const auto real = reinterpret_cast<Function>(find_in_loader(name));
  if (handle != nullptr && !is_stand_in(handle)) return real(handle, rest...);
  const auto own = reinterpret_cast<Function>(find_stand_in_function(name));
  if (handle != nullptr && own != nullptr) return own(handle, rest...);
  return static_cast<Result>(refuse(name));
}

PFN_vkVoidFunction find_guard(std::string_view name) {
#define PLAIT_FIND_GUARD(function)                                          \
  if (name == #function) {                                                  \
    const PFN_##function found = guard<decltype([] { return #function; })>; \
    return reinterpret_cast<PFN_vkVoidFunction>(found);                     \
  }
  PLAIT_GUARDED_FUNCTIONS(PLAIT_FIND_GUARD)
#undef PLAIT_FIND_GUARD
  return nullptr;
}

}  // namespace
}  // namespace plait::kompute

PFN_vkVoidFunction kp::detail::find_vulkan_function(VkInstance instance, const char* name) {
  using namespace plait::kompute;
  constexpr const char* own_name = "vkGetInstanceProcAddr";
  if (instance != VK_NULL_HANDLE && !is_stand_in(instance)) {
    return reinterpret_cast<PFN_vkGetInstanceProcAddr>(find_in_loader(own_name))(instance, name);
  }
  if (std::string_view(name) == own_name) {
    return reinterpret_cast<PFN_vkVoidFunction>(find_vulkan_function);
  }
  const PFN_vkVoidFunction guarded = find_guard(name);
  return guarded != nullptr || instance != VK_NULL_HANDLE ? guarded : find_in_loader(name);
}
