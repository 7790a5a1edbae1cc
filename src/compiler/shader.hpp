// From GLSL to SPIR-V, and from SPIR-V to a Module. Nothing here needs a device.
#pragma once

#include "compiler/build.hpp"

namespace plait::compiler {

struct GlslOptions {
  std::vector<std::string> defines;  // NAME or NAME=VALUE.
  std::vector<std::string> include_folders;
};

// A compute shader. Throws BuildFailed with the log.
std::vector<uint32_t> compile_glsl(const SourceFile& source, const GlslOptions& options = {});

enum class ShaderUse {
  Compile,  // For Plait's own targets: the module gets kernel IR.
  Forward,  // For a Vulkan driver, which may support more than we do: it gets none.
};

// An executable with one kernel, the entry point `main`, whose local size is its required one.
// Goes through the disk cache. Throws InvalidBinary for SPIR-V that is not valid, and Unsupported,
// naming it, for a capability or an instruction that cannot be compiled.
std::shared_ptr<const Module> build_shader(std::span<const uint32_t> spirv,
                                           std::span<const Specialization> constants,
                                           ShaderUse use);

}  // namespace plait::compiler
