// Counters and histograms in global memory. A locked instruction costs tens of plain ones, and far
// more when cores share its line. So where a kernel cannot see a buffer's contents, each thread
// combines its updates in a small table, and passes them on when it has run its tiles.
#pragma once

#include <llvm/IR/Function.h>

#include "device/launch_facts.hpp"

namespace plait::compiler::cpu {

// Marks the updates of each buffer that gets nothing but relaxed atomics of one kind, whose results
// are unused. Returns the bytes that their tables need.
uint64_t mark_deferrable_atomics(llvm::Function& kernel, const KernelInfo& info,
                                 const LaunchFacts& facts);

// `tables` is an instruction of the function's first block.
void defer_marked_atomics(llvm::Function& entry, llvm::Instruction& tables);

}  // namespace plait::compiler::cpu
