#include "api/kompute/stand_ins.hpp"

#include <cstring>
#include <map>

#include <dlfcn.h>

#include "backend/vulkan/interop.hpp"
#include "core/devices.hpp"
#include "kompute/detail/Runtime.hpp"

namespace plait::kompute {
namespace {

// Any family index is accepted. These are the ones that programs find when they ask.
constexpr uint32_t queue_families = 3;
constexpr uint32_t queues_per_family = 16;

// A stand-in is the address of one of these: a device's at its index, and the instance's last.
std::array<void*, 256> places;

const DeviceInfo& device_of(VkPhysicalDevice handle) {
  return core::shader_device(reinterpret_cast<void**>(handle) - places.data())->info();
}

uint32_t saturate(uint64_t value) {
  return std::min<uint64_t>(value, UINT32_MAX);
}

// Vulkan's convention for a list: without `out`, only its length.
template <typename Item>
VkResult enumerate(const std::vector<Item>& items, uint32_t* count, Item* out) {
  *count = out != nullptr ? std::min<size_t>(*count, items.size()) : items.size();
  if (out != nullptr) std::copy_n(items.begin(), *count, out);
  return *count < items.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult enumerate_devices(VkInstance /*instance*/, uint32_t* count, VkPhysicalDevice* out) {
  return enumerate(kp::detail::list_devices(true), count, out);
}

VkResult enumerate_extensions(VkPhysicalDevice /*handle*/, const char* /*layer*/, uint32_t* count,
                              VkExtensionProperties* out) {
  return enumerate({}, count, out);
}

void get_properties(VkPhysicalDevice handle, VkPhysicalDeviceProperties* out) {
  *out = properties_for(device_of(handle));
}

void get_chained_properties(VkPhysicalDevice handle, VkPhysicalDeviceProperties2* out) {
  get_properties(handle, &out->properties);
  for (auto* link = static_cast<VkBaseOutStructure*>(out->pNext); link != nullptr;
       link = link->pNext) {
    if (link->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) continue;
    auto& sub_groups = *reinterpret_cast<VkPhysicalDeviceSubgroupProperties*>(link);
    sub_groups.subgroupSize =
        device_of(handle).kind == DeviceKind::Cpu ? cpu_sub_group_size : gpu_sub_group_size;
    sub_groups.supportedStages = VK_SHADER_STAGE_COMPUTE_BIT;
    sub_groups.supportedOperations = VK_SUBGROUP_FEATURE_QUAD_BIT * 2 - 1;  // All of Vulkan 1.1's.
  }
}

void get_features(VkPhysicalDevice /*handle*/, VkPhysicalDeviceFeatures* out) {
  *out = {.robustBufferAccess = VK_TRUE,
          .shaderStorageImageExtendedFormats = VK_TRUE,
          .shaderFloat64 = VK_TRUE,
          .shaderInt64 = VK_TRUE,
          .shaderInt16 = VK_TRUE};
}

void get_queue_families(VkPhysicalDevice /*handle*/, uint32_t* count,
                        VkQueueFamilyProperties* out) {
  const VkQueueFamilyProperties family{VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
                                       queues_per_family, 64};
  enumerate(std::vector(queue_families, family), count, out);
}

void get_memory(VkPhysicalDevice handle, VkPhysicalDeviceMemoryProperties* out) {
  *out = {.memoryTypeCount = 1,
          .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0}},
          .memoryHeapCount = 1,
          .memoryHeaps = {{device_of(handle).memory_bytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

}  // namespace

bool are_stand_ins_safe() {
  return dlsym(RTLD_DEFAULT, "vkGetInstanceProcAddr") == nullptr;
}

bool is_stand_in(const void* handle) {
  return reinterpret_cast<uintptr_t>(handle) - reinterpret_cast<uintptr_t>(places.data()) <
         sizeof places;
}

VkInstance stand_in_instance() {
  return reinterpret_cast<VkInstance>(&places.back());
}

PFN_vkVoidFunction find_stand_in_function(std::string_view name) {
#define PLAIT_SERVE(vulkan_name, function) \
  if (name == #vulkan_name) return reinterpret_cast<PFN_vkVoidFunction>(PFN_##vulkan_name{function})
  PLAIT_SERVE(vkEnumeratePhysicalDevices, enumerate_devices);
  PLAIT_SERVE(vkEnumerateDeviceExtensionProperties, enumerate_extensions);
  PLAIT_SERVE(vkGetPhysicalDeviceProperties, get_properties);
  PLAIT_SERVE(vkGetPhysicalDeviceProperties2, get_chained_properties);
  PLAIT_SERVE(vkGetPhysicalDeviceFeatures, get_features);
  PLAIT_SERVE(vkGetPhysicalDeviceQueueFamilyProperties, get_queue_families);
  PLAIT_SERVE(vkGetPhysicalDeviceMemoryProperties, get_memory);
#undef PLAIT_SERVE
  return nullptr;
}

VkPhysicalDeviceProperties properties_for(const DeviceInfo& device) {
  VkPhysicalDeviceProperties properties{
      .apiVersion = VK_API_VERSION_1_1,
      .vendorID = device.vendor_id,
      .deviceType = device.kind == DeviceKind::Cpu ? VK_PHYSICAL_DEVICE_TYPE_CPU
                    : device.nvidia && device.nvidia->is_integrated
                        ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                        : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU};
  device.name.copy(properties.deviceName, sizeof properties.deviceName - 1);
  std::memcpy(properties.pipelineCacheUUID, device.uuid.data(), device.uuid.size());

  // Of the room for arguments, a quarter is counted for push constants and the rest for bindings.
  const uint32_t bindings = device.max_argument_bytes / 32;
  VkPhysicalDeviceLimits& limits = properties.limits;
  limits.maxPushConstantsSize = device.max_argument_bytes / 16 * 4;
  limits.maxPerStageResources = limits.maxPerStageDescriptorStorageBuffers =
      limits.maxPerStageDescriptorStorageImages = limits.maxDescriptorSetStorageBuffers =
          limits.maxDescriptorSetStorageImages = bindings;
  limits.maxBoundDescriptorSets = 1;
  limits.maxImageDimension2D = 1 << 15;
  limits.maxStorageBufferRange = limits.maxUniformBufferRange =
      saturate(device.max_allocation_bytes);
  limits.maxMemoryAllocationCount = UINT32_MAX;
  limits.minStorageBufferOffsetAlignment = LaunchFacts::buffer_alignment;
  limits.maxComputeSharedMemorySize = saturate(device.local_memory_bytes);
  limits.maxComputeWorkGroupInvocations = saturate(device.max_group_items);
  std::ranges::fill(limits.maxComputeWorkGroupCount, INT32_MAX);
  std::ranges::transform(device.max_local_size, limits.maxComputeWorkGroupSize, saturate);
  limits.timestampComputeAndGraphics = VK_TRUE;
  limits.timestampPeriod = 1;
  return properties;
}

}  // namespace plait::kompute

std::vector<VkPhysicalDevice> kp::detail::list_devices(bool accepts_stand_ins) {
  using namespace plait;
  const bool lists_all = accepts_stand_ins && kompute::are_stand_ins_safe();
  std::vector<VkPhysicalDevice> handles;
  for (const Device* device : core::shader_devices()) {
    if (device->info().takes_only_shaders) {
      handles.push_back(backend::vulkan::physical_device_of(*device));
    } else if (lists_all) {
      handles.push_back(reinterpret_cast<VkPhysicalDevice>(&kompute::places.at(handles.size())));
    }
  }
  return handles;
}
