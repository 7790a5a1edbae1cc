#pragma once

#include <memory>
#include <vector>

#include "backend/cuda/driver.hpp"
#include "device/device.hpp"

namespace plait::backend::cuda {

// The GPUs from Turing on. It creates no context. Throws the reason if there are none.
std::vector<std::unique_ptr<Device>> find_devices(const Driver& driver);

}  // namespace plait::backend::cuda
