// Pointers of the generic address space. On both targets they are ordinary addresses.
#pragma once

#include <llvm/IR/Function.h>

namespace plait::compiler {

bool has_generic_pointers(const llvm::Function& function);

// Clang writes each null pointer as a cast of the generic one, which LLVM cannot see through and a
// GPU would offset. This makes it zero in every address space.
void unify_null_pointers(llvm::Function& function);

}  // namespace plait::compiler
