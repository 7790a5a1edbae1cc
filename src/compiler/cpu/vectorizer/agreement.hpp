// Conditions such as `x > 0 && x < n` can be settled from the first and the last lane. That takes a
// few scalar instructions, where a mask takes many to make and to test.
#pragma once

#include "compiler/cpu/vectorizer/lane_values.hpp"

namespace plait::compiler::cpu {

// Whether the condition is made of nothing but comparisons of linear values with uniform ones.
bool is_settled_by_ends(const LaneValues& values, llvm::Value* condition);

// For such a condition: an i1 that is true only if it equals `side` in every lane, and nearly
// always is then.
llvm::Value* holds_in_all_lanes(LaneValues& values, llvm::Value* condition, bool side);

}  // namespace plait::compiler::cpu
