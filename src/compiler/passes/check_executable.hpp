#pragma once

#include <llvm/IR/Module.h>

namespace plait::compiler {

// Finds what would keep a kernel from being lowered: undefined names, recursion, and types that no
// device has. Code that no kernel uses is let be. Throws BuildFailed with a line for each mistake.
void check_executable(llvm::Module& module);

}  // namespace plait::compiler
