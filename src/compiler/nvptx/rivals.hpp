#pragma once

#include <llvm/IR/Function.h>

#include "device/launch_facts.hpp"

namespace plait::compiler::nvptx {

// The few interleavings of a lowered kernel that are worth timing against it, the likeliest first.
std::vector<Interleaving> propose_rivals(llvm::Function& function, const KernelInfo& kernel,
                                         const LaunchFacts& facts);

}  // namespace plait::compiler::nvptx
