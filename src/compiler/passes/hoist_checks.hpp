#pragma once

#include "compiler/passes/lower_kernel.hpp"

namespace plait::compiler {

// Drops the bounds checks that cannot fail, and takes others out of innermost loops. Where an index
// moves in equal steps, its first and last values are tested before the loop, which then runs with
// no check or else as it was.
//
// A check is a branch on an unsigned comparison, weighted to go one way. Loops must be rotated and
// in the simplified and LCSSA forms. Returns whether anything changed.
bool hoist_checks(llvm::Function& kernel, const TargetTraits& traits);

}  // namespace plait::compiler
