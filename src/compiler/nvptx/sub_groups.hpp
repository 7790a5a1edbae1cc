#pragma once

#include <llvm/IR/Function.h>

namespace plait::compiler::nvptx {

// Turns sub-group operations into warp instructions.
void lower_sub_groups(llvm::Function& kernel);

}  // namespace plait::compiler::nvptx
