// From the SPIR-V of OpenCL kernels to a Module. Nothing here needs a device.
#pragma once

#include <map>

#include "compiler/build.hpp"

namespace plait::compiler {

// SPIR-V 1.0 up to this is read.
constexpr unsigned newest_spirv_minor = 6;

// The bytes of each specialization constant, by its id. Throws unless the module is valid.
std::map<uint32_t, size_t> specialization_sizes(std::span<const uint32_t> spirv);

// To an object or an executable, through the disk cache. `options` are those of a source. Throws
// InvalidOptions, or BuildFailed with a log.
Built build_spirv(std::span<const uint32_t> spirv, std::span<const Specialization> constants,
                  std::string_view options, ModuleStage stage);

}  // namespace plait::compiler
