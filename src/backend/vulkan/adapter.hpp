#pragma once

#include <set>

#include "backend/vulkan/loader.hpp"
#include "device/device_info.hpp"

namespace plait::backend::vulkan {

// What is known of a physical device before it is opened.
struct Adapter {
  // Uses only Vulkan 1.0, which may be all that a program's own instance has.
  Adapter(VkInstance instance, VkPhysicalDevice handle);

  const VkPhysicalDeviceLimits& limits() const { return properties.limits; }
  std::vector<uint32_t> compute_families() const;
  // Throws InvalidArgument unless the family is there and can compute.
  void check_family(uint32_t family) const;
  // Throws OutOfResources if a shader needs more of something than the device has.
  void check_limit(std::string_view what, uint64_t needed, uint64_t limit) const;

  VkInstance instance;
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<VkQueueFamilyProperties> families;
  std::set<std::string, std::less<>> extensions;
  DeviceInfo info;
  // Known only for the devices of Plait's own instance.
  VkSubgroupFeatureFlags sub_group_operations = 0;
};

// The devices that can compute, of an instance that lasts as long as the process. Throws the reason
// if there are none.
std::vector<Adapter> find_adapters();

}  // namespace plait::backend::vulkan
