// Where each lane reads by itself, one load of 16 bytes costs no more than one of four.
#pragma once

#include "compiler/cpu/vectorizer/vectorize.hpp"

namespace plait::compiler::cpu {

// Both take a region in the canonical form.

// Asks LLVM to unroll each loop in which the lanes walk rows that are not transposed, so that its
// loads can be joined. Returns whether there is one.
bool request_unrolling_of_row_walks(llvm::Function& region, const VectorSettings& settings);

// Makes one vector load of scattered loads that lie side by side. The canonical form stays.
void join_adjacent_loads(llvm::Function& region, const VectorSettings& settings);

}  // namespace plait::compiler::cpu
