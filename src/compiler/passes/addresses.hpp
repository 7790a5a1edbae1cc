// Whether a kernel deals in pointers other than its parameters, as it can with shared memory.
#pragma once

#include <llvm/IR/Function.h>

namespace plait::compiler {

// For KernelInfo::uses_addresses. It errs towards true, and needs pointer variables promoted.
bool uses_addresses(llvm::Function& kernel);

// Whether a kernel, with everything inlined, takes a pointer to global memory from elsewhere. Such
// a pointer may lead into any buffer, of any size, so the launch's facts say nothing of it.
bool imports_pointers(const llvm::Function& kernel);

// The instructions that use the pointer, or any that is an offset from it, for more than that.
llvm::SmallVector<llvm::Instruction*> users_through_offsets(llvm::Value& pointer);

}  // namespace plait::compiler
