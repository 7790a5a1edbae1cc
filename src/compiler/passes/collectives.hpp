// The local memory through which work-group collectives (work_group.cl) pass their values.
#pragma once

#include <llvm/IR/Module.h>

#include "device/module.hpp"

namespace plait::compiler {

bool is_collective(const llvm::Function& function);

// What a kernel that calls any of them needs, once for all.
uint64_t collective_bytes(const KernelInfo& kernel);

// Makes that memory a local variable, if the linked built-in functions ask for it.
void give_collectives_memory(llvm::Module& module, const KernelInfo& kernel);

}  // namespace plait::compiler
