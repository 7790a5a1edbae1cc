#pragma once

#include "backend/backends.hpp"

namespace plait::core {

// The devices that all APIs of this process share, and why others are absent. They are found at the
// first successful call and never destroyed. Throws InvalidArgument for a bad PLAIT_* option.
const backend::Discovery& devices();

// Likewise, the devices that take only shaders. They are found apart, since that loads Vulkan.
const backend::Discovery& shader_only_devices();

// The devices of both kinds, in order.
std::vector<Device*> shader_devices();
// One of those, or null if there are too few. Vulkan is loaded only if the answer depends on it.
Device* shader_device(size_t index);

}  // namespace plait::core
