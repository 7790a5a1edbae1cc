#pragma once

#include <llvm/IR/Function.h>

#include "device/launch_facts.hpp"

namespace plait::compiler::nvptx {

// Whether blocks should have a shape of their own (see ptx.hpp) in place of the groups'.
bool should_merge_groups(llvm::Function& function, const KernelInfo& kernel,
                         const LaunchFacts& facts);

}  // namespace plait::compiler::nvptx
