// Where each lane goes to memory by itself, 16 bytes cost no more than four. And an array of
// records is contiguous once all members are accessed together.
#pragma once

#include "compiler/cpu/vectorizer/vectorize.hpp"

namespace plait::compiler::cpu {

// Both take a region in the canonical form.

// Asks LLVM to unroll each loop in which the lanes walk rows that are not transposed, so that its
// loads can be joined. Returns whether there is one.
bool request_unrolling_of_row_walks(llvm::Function& region, const VectorSettings& settings);

// Makes one vector access of those that lie side by side. The canonical form stays.
void join_adjacent_accesses(llvm::Function& region, const VectorSettings& settings);

}  // namespace plait::compiler::cpu
