// Steps that leave arithmetic with one meaning, whatever the optimizer later learns.
#pragma once

#include "compiler/passes/lower_kernel.hpp"

namespace plait::compiler {

// Gives integer division a result for a zero divisor and for INT_MIN / -1, where it would trap or
// let LLVM delete the code around it. A divisor that is uniform stays so.
void make_division_total(llvm::Module& module);

bool allows_reassociation(llvm::Function& kernel);

// Uses the freedom that the source gives (to fuse, to multiply by a reciprocal, to take the
// target's approximate instructions) and then takes it away.
void settle_floating_point(llvm::Function& kernel, const TargetTraits& traits);

}  // namespace plait::compiler
