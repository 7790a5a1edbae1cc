// Handles for an instance and for physical devices where there is no Vulkan, so that programs can
// list and describe all devices in Vulkan's terms. No such handle may reach the Vulkan loader.
#pragma once

#include <string_view>

#include <vulkan/vulkan_core.h>

#include "device/device_info.hpp"

namespace plait::kompute {

// False if the program has linked the loader, and so can call it directly.
bool are_stand_ins_safe();
bool is_stand_in(const void* handle);
VkInstance stand_in_instance();

// What serves the Vulkan function `name` for a stand-in, or null.
PFN_vkVoidFunction find_stand_in_function(std::string_view name);

VkPhysicalDeviceProperties properties_for(const DeviceInfo& device);

}  // namespace plait::kompute
