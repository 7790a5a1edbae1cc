// Finds the devices that this process may use.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "device/device.hpp"

namespace plait::backend {

struct Discovery {
  struct Absence {
    std::string backend;
    std::string reason;
  };

  std::vector<std::unique_ptr<Device>> devices;
  std::vector<Absence> absences;  // Back ends that were asked for and have no device.
};

// The devices that run any kernel. `selection` is spelled as PLAIT_DEVICES is. Throws
// InvalidArgument for an unknown name.
Discovery discover_devices(std::string_view selection);

// The devices that take only shaders. Looking for them loads every Vulkan driver. With an empty
// selection, they are only the real GPUs that are not among `others`.
Discovery discover_shader_only_devices(std::string_view selection, const Discovery& others);

// The devices of both kinds, in the order of the selection. Without `shader_only`, the list ends
// where those would begin.
std::vector<Device*> order_devices(std::string_view selection, const Discovery& others,
                                   const Discovery* shader_only);

}  // namespace plait::backend
