#pragma once

#include <map>

#include "compiler/cpu/vectorizer/lane_values.hpp"

namespace plait::compiler::cpu {

// Emits the control flow of the vector function, in two modes that call each other.
//
// Copying keeps the scalar function's branches, under one mask. Where work-items part, linearizing
// runs the blocks one after another, each under the mask of those that reach it and skipped if none
// does, until they meet again. A piece with one way in and one way out is copied, even there.
//
// While all lanes are on, a branch first tests whether they all agree, and if so goes on copying.
// That gives guarded code a path with no masks.
class Linearizer {
 public:
  // With `may_decline`, the function returns false if its lanes part before it has touched memory,
  // and leaves them to a masked function. That saves a masked copy of the usual `if (id < n)`.
  Linearizer(LaneValues& values, bool may_decline);

  void emit(const Mask& mask);

 private:
  // The lanes that wait to run each block, by the block's position.
  using Frontier = std::map<unsigned, Mask>;
  class Copier;

  // A masked loop, or else the innermost loop being copied, and where linearizing ends.
  struct Scope {
    const llvm::Loop* loop = nullptr;
    llvm::BasicBlock* stop = nullptr;

    bool contains(const llvm::BasicBlock* block) const;
  };

  void emit_body(llvm::BasicBlock* block, const Mask& mask);
  void drain(Frontier& frontier, Scope scope);
  void run_node(llvm::BasicBlock* block, const Mask& mask, Frontier& frontier, Scope scope);
  void take_edges(llvm::BasicBlock* block, const Mask& mask, Frontier& frontier);
  void run_loop(const llvm::Loop& loop, const Mask& mask, Frontier& frontier);
  Mask iterate(const llvm::Loop& loop, const Mask& mask,
               const llvm::MapVector<llvm::BasicBlock*, Mask>& exits);

  void arrive(Frontier& frontier, llvm::BasicBlock* block, const Mask& mask);
  void guard(const Mask& mask, llvm::function_ref<void(const Mask&)> body);
  const llvm::Loop* loop_begun_by(const llvm::BasicBlock* block, Scope scope) const;
  llvm::BasicBlock* end_of_piece(llvm::BasicBlock* start, Scope scope, BlockSet& blocks) const;
  bool affords_second_copy(llvm::ArrayRef<llvm::BasicBlock*> blocks);

  LaneValues& values_;
  llvm::IRBuilderBase& builder_;
  const Divergence& divergence_;
  const ControlFlow& flow_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 8> may_decline_after_;
  int64_t copy_budget_ = 0;  // In instructions.

  struct LoopCopy {
    const llvm::Loop* loop;
    llvm::BasicBlock* header;
    bool is_full;
  };
  std::vector<LoopCopy> loop_copies_;
};

}  // namespace plait::compiler::cpu
