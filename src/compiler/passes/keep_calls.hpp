// Bounds the growth of a kernel through inlining, which is exponential in the depth of its calls.
#pragma once

#include <llvm/IR/Function.h>

#include "device/module.hpp"

namespace plait::compiler {

// Needs every function marked for inlining. If the kernel would become huge, takes that mark from
// the functions whose copies add most. Those do only arithmetic and plain accesses, so a target
// may call them for one work-item at a time, and all that it must answer is in the kernel itself.
void keep_calls(llvm::Function& kernel, const KernelInfo& info);

bool is_kept(const llvm::Function& function);
bool is_kept_call(const llvm::Instruction& instruction);

// Calls `step` for the kernel and for each function that was kept.
void for_each_body(llvm::Function& kernel, llvm::function_ref<void(llvm::Function&)> step);

}  // namespace plait::compiler
