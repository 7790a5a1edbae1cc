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

// `selection` is spelled as PLAIT_DEVICES is. Throws InvalidArgument for an unknown name.
Discovery discover_devices(std::string_view selection);

}  // namespace plait::backend
