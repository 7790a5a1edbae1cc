#pragma once

#include <memory>

#include "compiler/cpu/target.hpp"
#include "device/device.hpp"

namespace plait::backend::cpu {

// With `threads` zero, as many as the affinity mask and the cgroup allow.
std::unique_ptr<Device> make_device(const compiler::cpu::Target& target, unsigned threads);

}  // namespace plait::backend::cpu
