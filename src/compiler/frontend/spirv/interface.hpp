// What a shader looks like from outside: its resources, its push constants and its local size.
#pragma once

#include "compiler/frontend/spirv/declarations.hpp"
#include "compiler/frontend/spirv/usage.hpp"
#include "device/module.hpp"

namespace plait::compiler::spirv {

// Nothing is assumed of a buffer's address beyond this.
constexpr uint64_t widest_alignment = 16;

struct Interface {
  KernelInfo kernel;               // With no hidden parameters yet.
  std::map<Id, uint32_t> buffers;  // The parameter behind each variable that is a resource.
};

// Throws Unsupported for a resource that is no single buffer or storage image.
Interface reflect(Declarations& declarations, const Usage& usage);

// Adds what compiled code needs besides: sizes, shapes and the print buffer.
void add_hidden_parameters(KernelInfo& kernel, const Usage& usage);

// Of a variable that we place ourselves. Arrays are aligned for wide accesses.
uint64_t variable_alignment(const Type& type);

}  // namespace plait::compiler::spirv
