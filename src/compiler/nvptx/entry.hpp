// From a lowered kernel to a PTX entry with the launch ABI of ptx.hpp.
#pragma once

#include <llvm/IR/Function.h>

#include "device/launch_facts.hpp"

namespace plait::compiler::nvptx {

// Moves the body of `function` to the entry, and answers its queries and barriers.
llvm::Function& make_entry(llvm::Function& function, const KernelInfo& kernel,
                           const LaunchFacts& facts, bool merges_groups, bool starts_early);

// The driver folds an approximate instruction on a constant to a result that the GPU might not
// give, and what is constant differs between variants. This hides such operands from it.
void hide_approximated_constants(llvm::Function& entry, const KernelInfo& kernel);

}  // namespace plait::compiler::nvptx
