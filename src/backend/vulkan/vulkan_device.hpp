#pragma once

#include <memory>
#include <vector>

#include "device/device.hpp"

namespace plait::backend::vulkan {

// Loads the Vulkan loader and its drivers. GPUs come first. Throws the reason if there is no
// device.
std::vector<std::unique_ptr<Device>> find_devices();

}  // namespace plait::backend::vulkan
