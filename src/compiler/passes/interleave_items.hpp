// Makes a kernel of threads from one of work-items (see device/interleaving.hpp).
//
// The work-items of a thread run each instruction in turn, or once if it is the same for all. At a
// branch on which they disagree, each goes alone to where the ways meet again.
#pragma once

#include <llvm/IR/Function.h>

#include "device/interleaving.hpp"

namespace plait::compiler {

// Whether that is right for a lowered kernel, and leaves it of a reasonable size. It is not where
// work-items may wait for each other, or may disagree on the way to a barrier or a fence.
bool can_interleave(llvm::Function& kernel, const Interleaving& interleaving);

// The launch must be small. Leaves values in private variables, for SROA to put back.
void interleave_items(llvm::Function& kernel, const Interleaving& interleaving);

}  // namespace plait::compiler
