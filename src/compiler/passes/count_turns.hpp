#pragma once

#include <llvm/IR/Function.h>

namespace plait::compiler {

// Gives a plain counter to each loop that takes the same number of turns wherever it starts, as
// `for (i = local_id; i < 1024; i += 128)` does. Such a loop can be unrolled, and does not diverge.
void count_turns(llvm::Function& kernel);

}  // namespace plait::compiler
