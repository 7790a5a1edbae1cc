// Loops in which each work-item walks along a row of its own, as in `sum += matrix[id * n + k]`.
// Lanes would gather, so they move a register's worth of each row at once, and transpose it.
#pragma once

#include <map>

#include "compiler/cpu/analysis/divergence.hpp"
#include "compiler/ir/loop_analyses.hpp"

namespace plait::compiler::cpu {

// A load that may be made some turns early, or a store that may be made some turns late.
struct Walk {
  llvm::Value* turn;   // i64, from zero. Both are in the block of the access.
  llvm::Value* turns;  // i64
  bool is_backward = false;
};

struct Walks {
  std::map<const llvm::Instruction*, Walk> by_access;
  // Every inner loop only walks, and its turns are independent. So vectors can run along the rows.
  bool suit_loop_vectorizer = false;
};

// Whether a scattered access will be a walk, unless others are in its way.
bool may_be_walk(llvm::Instruction& access, LoopAnalyses& analyses, bool small);

// Adds the counts of turns to the function, whose shapes are then out of date.
Walks find_walks(const Divergence& shapes, bool small);

}  // namespace plait::compiler::cpu
