#include "compiler/cpu/analysis/control_flow.hpp"

#include <cmath>

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/ir/loop_analyses.hpp"
#include "compiler/passes/keep_calls.hpp"

namespace plait::compiler::cpu {

using namespace llvm;

BlockSet blocks_before(ArrayRef<BasicBlock*> starts, const BasicBlock* stop) {
  BlockSet found;
  for (BasicBlock* start : starts) {
    if (start != stop) found.insert(start);
  }
  for (size_t index = 0; index < found.size(); ++index) {
    for (BasicBlock* next : successors(found[index])) {
      if (next != stop) found.insert(next);
    }
  }
  return found;
}

ControlFlow::ControlFlow(Function& function)
    : function_(function), dominators_(function), post_dominators_(function), loops_(dominators_) {
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    positions_[block] = blocks_.size();
    blocks_.push_back(block);
  }
}

bool ControlFlow::always_returns() const {
  return post_dominators_.root_size() == 1 &&
         isa<ReturnInst>(post_dominators_.getRoot()->getTerminator());
}

BasicBlock* ControlFlow::join(const BasicBlock* block) const {
  return post_dominators_.getNode(block)->getIDom()->getBlock();
}

BasicBlock* ControlFlow::join(const Loop* loop) const {
  SmallVector<BasicBlock*> exits;
  loop->getUniqueExitBlocks(exits);
  BasicBlock* common = exits.front();
  for (BasicBlock* exit : exits) common = post_dominators_.findNearestCommonDominator(common, exit);
  return common;
}

double ControlFlow::frequency(const BasicBlock* block) const {
  constexpr double assumed_trips = 16;
  return std::pow(assumed_trips, loops_.getLoopDepth(block));
}

std::optional<uint64_t> bound_instructions(Function& function) {
  LoopAnalyses analyses(function);
  const LoopInfo& loops = analyses.loops;
  ReversePostOrderTraversal<Function*> order(&function);
  if (containsIrreducibleCFG<BasicBlock*>(order, loops)) return std::nullopt;
  if (any_of(instructions(function), is_kept_call)) return std::nullopt;

  constexpr uint64_t as_good_as_unbounded = uint64_t{1} << 30;
  uint64_t total = 0;
  for (BasicBlock* block : order) {
    uint64_t count = block->size();
    for (Loop* loop = loops.getLoopFor(block); loop != nullptr; loop = loop->getParentLoop()) {
      count *= analyses.evolution.getSmallConstantMaxTripCount(loop);
      if (count == 0 || count > as_good_as_unbounded) return std::nullopt;
    }
    total += count;
  }
  return total;
}

}  // namespace plait::compiler::cpu
