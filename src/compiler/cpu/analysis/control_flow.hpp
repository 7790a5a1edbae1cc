#pragma once

#include <vector>

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>

namespace plait::compiler::cpu {

// LLVM's passes that give a function the form that the analyses and the vectorizer need.
constexpr std::string_view canonical_form =
    "function(lower-switch,mergereturn,fix-irreducible,lower-switch,loop-simplify,lcssa)";

using BlockSet = llvm::SmallSetVector<llvm::BasicBlock*, 16>;

// The blocks that can be reached from `starts` without entering `stop`.
BlockSet blocks_before(llvm::ArrayRef<llvm::BasicBlock*> starts, const llvm::BasicBlock* stop);

// The structure of a function in canonical form.
class ControlFlow {
 public:
  explicit ControlFlow(llvm::Function& function);

  llvm::Function& function() const { return function_; }
  const llvm::LoopInfo& loops() const { return loops_; }
  llvm::Loop* loop_of(const llvm::BasicBlock* block) const { return loops_.getLoopFor(block); }

  // Whether every path can reach the one return. If not, paths that part need not meet again.
  bool always_returns() const;

  // Each block after all that lead to it, back edges aside.
  const std::vector<llvm::BasicBlock*>& blocks() const { return blocks_; }
  unsigned position(const llvm::BasicBlock* block) const { return positions_.lookup(block); }

  // Where all paths that leave the block, or the loop, meet.
  llvm::BasicBlock* join(const llvm::BasicBlock* block) const;
  llvm::BasicBlock* join(const llvm::Loop* loop) const;

  // How often the block runs for each run of the function, as a guess.
  double frequency(const llvm::BasicBlock* block) const;

 private:
  llvm::Function& function_;
  llvm::DominatorTree dominators_;
  llvm::PostDominatorTree post_dominators_;
  llvm::LoopInfo loops_;
  std::vector<llvm::BasicBlock*> blocks_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> positions_;
};

// A bound on the instructions that one call runs, if the trip counts of its loops are known.
std::optional<uint64_t> bound_instructions(llvm::Function& function);

}  // namespace plait::compiler::cpu
