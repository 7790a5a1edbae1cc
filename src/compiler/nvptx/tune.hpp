// What LLVM's pipeline needs to be told in order to make good code for a GPU.
#pragma once

#include <llvm/IR/Module.h>

namespace plait::compiler::nvptx {

// Gives variables names that PTX allows, and aligns local arrays for wide accesses.
void prepare_variables(llvm::Module& module);

// Asks for short loops with constant trip counts to be unrolled fully, and more eagerly where that
// can move a private array to registers. Other small loops are unrolled in part, here if the count
// is constant and else by the driver. LLVM's own limits suit a CPU.
void request_unrolling(llvm::Function& entry);

// Neither LLVM nor the driver unrolls a loop with a barrier, unless the copies divide its turns.
// Copies that each keep their exit need no such thing. Takes loops in simplified and LCSSA form.
void unroll_barrier_loops(llvm::Function& entry);

// LLVM's NVPTX target ignores the ordering of a read-modify-write, so fences must carry it.
void fence_ordered_atomics(llvm::Function& entry);

}  // namespace plait::compiler::nvptx
