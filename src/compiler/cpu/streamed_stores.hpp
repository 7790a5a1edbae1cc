// A plain store first reads its cache line from memory. For an output that no cache could hold
// until it is needed, that is wasted, and whole lines go straight to memory instead.
#pragma once

#include <llvm/IR/Function.h>

#include "device/launch_facts.hpp"

namespace plait::compiler::cpu {

// Marks the stores to buffers that the kernel only writes. Their wide forms must keep the mark.
void mark_streamable_stores(llvm::Function& kernel, const KernelInfo& info,
                            const LaunchFacts& facts);
void copy_stream_mark(const llvm::Instruction& from, llvm::Instruction& to);

// Those that fill aligned registers bypass the caches in launches whose Tiling says so.
void stream_marked_stores(llvm::Function& entry, unsigned register_bytes);

}  // namespace plait::compiler::cpu
