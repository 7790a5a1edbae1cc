#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/cpu/analysis/divergence.hpp"

namespace plait::compiler::cpu {

// The work-items that are running: a `<lanes x i1>` for each row.
struct Mask {
  llvm::SmallVector<llvm::Value*, 4> rows;
  bool has_any = false;  // Known at compile time.

  static Mask full(llvm::LLVMContext& context, Width width);

  bool is_full() const;
  // The lanes that are on in some row.
  llvm::Value* merged(llvm::IRBuilderBase& builder) const;
  llvm::Value* any(llvm::IRBuilderBase& builder) const;
  llvm::Value* all(llvm::IRBuilderBase& builder) const;

  // `condition` may be poison where this mask is off.
  Mask where(llvm::IRBuilderBase& builder, const Mask& condition, bool is_true) const;
  Mask unite(llvm::IRBuilderBase& builder, const Mask& other) const;
};

// These take one row of a mask.
bool is_all_on(const llvm::Value* lanes);
llvm::Value* lane_bits(llvm::IRBuilderBase& builder, llvm::Value* lanes);
llvm::Value* any_lane(llvm::IRBuilderBase& builder, llvm::Value* lanes);
// As an i32. Some lane's index if none is on.
llvm::Value* first_lane_on(llvm::IRBuilderBase& builder, llvm::Value* lanes);
llvm::Value* last_lane_on(llvm::IRBuilderBase& builder, llvm::Value* lanes);
// Replaces the lanes of `wide` that are off by the last one that is on.
llvm::Value* repeat_last_on(llvm::IRBuilderBase& builder, llvm::Value* wide, llvm::Value* lanes);

}  // namespace plait::compiler::cpu
