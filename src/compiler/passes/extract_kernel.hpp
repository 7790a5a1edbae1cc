#pragma once

#include <llvm/IR/Module.h>

#include "device/module.hpp"

namespace plait::compiler {

// Reads from an opened module only what `kernel` uses, and makes it all private to a new function
// with the kernel's name and one argument for each parameter, hidden ones too.
llvm::Function& extract_kernel(llvm::Module& module, const KernelInfo& kernel);

// Marks every other function to be inlined, and drops the promises (`restrict`, no NaN) that
// inlining would spread to code for which they do not hold.
void prepare_inlining(llvm::Function& kernel);

}  // namespace plait::compiler
