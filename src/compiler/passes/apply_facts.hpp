#pragma once

#include <llvm/IR/Function.h>

#include "device/launch_facts.hpp"

namespace plait::compiler {

// Turns known arguments and queries into constants, and gives the other queries their ranges.
void apply_facts(llvm::Function& function, const KernelInfo& kernel, const LaunchFacts& facts);

// Says, on each load and store, which buffers and local arrays it cannot touch. Unlike `noalias`,
// this leaves barriers and fences able to touch them all. Marks loads from unchanging memory.
void describe_aliasing(llvm::Function& function, const KernelInfo& kernel,
                       const LaunchFacts& facts);

// Whether the access has just those scopes, which unlike a callee's hold for all work-items.
bool has_described_aliasing(const llvm::Instruction& access);

}  // namespace plait::compiler
