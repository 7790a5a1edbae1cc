#pragma once

#include "compiler/passes/lower_kernel.hpp"

namespace plait::compiler {

// Gives a plain counter to each loop that takes the same number of turns wherever it starts, as
// `for (i = local_id; i < 1024; i += 128)` does. Such a loop can be unrolled, and does not diverge.
// For a GPU, a short loop in which only the last turn is in doubt is marked to be unrolled.
void count_turns(llvm::Function& kernel, const TargetTraits& traits);

}  // namespace plait::compiler
