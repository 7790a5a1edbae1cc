#pragma once

#include <llvm/IR/Module.h>

namespace plait::compiler {

// Moves simple variables to registers, so that `may_write` can follow the pointers in them.
void promote_pointer_variables(llvm::Module& module);

// False if nothing is ever written through `pointer`, here or in the functions that it is passed
// to.
bool may_write(const llvm::Argument& pointer);

}  // namespace plait::compiler
