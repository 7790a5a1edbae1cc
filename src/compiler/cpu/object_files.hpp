// The last steps, from vector IR to machine code, which share a kernel's functions among threads.
#pragma once

#include <vector>

#include "compiler/cpu/pipeline.hpp"

namespace plait::compiler::cpu {

// They refer to each other. Leaves the kernel's module in pieces.
std::vector<Bytes> emit_object_files(CompiledKernel& kernel, const Target& target);

}  // namespace plait::compiler::cpu
