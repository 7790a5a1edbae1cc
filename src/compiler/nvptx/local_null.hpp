#pragma once

#include <llvm/IR/Function.h>

namespace plait::compiler::nvptx {

// Shared memory may start at address zero, and PTX's casts between it and flat addresses do not
// keep null. In a kernel that could tell, this makes null differ from every local address and
// survive those casts. Other kernels stay as they are, since it hides addresses from the optimizer.
void distinguish_local_null(llvm::Function& entry);

}  // namespace plait::compiler::nvptx
