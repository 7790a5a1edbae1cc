#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Function.h>

namespace plait::compiler::nvptx {

// The blocks at whose end the threads of a warp may go different ways. The kernel's queries must
// not have been answered yet.
llvm::SmallPtrSet<const llvm::BasicBlock*, 16> find_partings(llvm::Function& kernel);

}  // namespace plait::compiler::nvptx
