#include "compiler/passes/item_variance.hpp"

#include <llvm/Analysis/PostDominators.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

using namespace llvm;

SetVector<BasicBlock*> reachable_before(BasicBlock* start, const BasicBlock* stop) {
  SetVector<BasicBlock*> blocks;
  blocks.insert(start);
  for (size_t next = 0; next < blocks.size(); ++next) {
    for (BasicBlock* successor : successors(blocks[next])) {
      if (successor != stop) blocks.insert(successor);
    }
  }
  return blocks;
}

bool varies_by_itself(const Instruction& instruction, unsigned axis, bool keeps_groups) {
  if (const std::optional<AxisQuery> asked = as_query(instruction)) {
    return asked->axis == axis &&
           (asked->query == Query::GlobalId || asked->query == Query::LocalId ||
            (asked->query == Query::GroupId && !keeps_groups));
  }
  return isa<AllocaInst>(instruction) ||
         (instruction.mayHaveSideEffects() && !is_barrier(instruction));
}

class Analysis {
 public:
  explicit Analysis(Function& kernel) : dominators_(kernel), post_dominators_(kernel) {}

  void mark(Instruction* instruction) {
    if (found_.varying.insert(instruction).second) pending_.push_back(instruction);
  }

  ItemVariance finish() && {
    while (!pending_.empty()) {
      Instruction* instruction = pending_.pop_back_val();
      for (User* user : instruction->users()) mark(cast<Instruction>(user));
      if (instruction->isTerminator() && instruction->getNumSuccessors() > 1) {
        add_detour(instruction->getParent());
      }
    }
    return std::move(found_);
  }

 private:
  void add_detour(BasicBlock* branch) {
    Detour& detour = found_.detours[branch];
    detour.meeting = post_dominators_.getNode(branch)->getIDom()->getBlock();
    detour.blocks = reachable_before(branch, detour.meeting);
    if (detour.meeting == nullptr) return;
    for (PHINode& phi : detour.meeting->phis()) mark(&phi);
    for (BasicBlock* block : detour.blocks) {
      if (dominators_.dominates(block, detour.meeting)) mark_later_uses(*block, detour.meeting);
    }
  }

  // Work-items may have run a loop's block a different number of times when they meet.
  void mark_later_uses(BasicBlock& block, BasicBlock* meeting) {
    const SetVector<BasicBlock*> later = reachable_before(meeting, &block);
    for (Instruction& value : block) {
      for (const Use& use : value.uses()) {
        auto* user = cast<Instruction>(use.getUser());
        const auto* phi = dyn_cast<PHINode>(user);
        if (later.contains(phi != nullptr ? phi->getIncomingBlock(use) : user->getParent())) {
          mark(user);
        }
      }
    }
  }

  DominatorTree dominators_;
  PostDominatorTree post_dominators_;
  SmallVector<Instruction*> pending_;
  ItemVariance found_;
};

}  // namespace

ItemVariance find_item_variance(Function& kernel, unsigned axis, bool keeps_groups) {
  Analysis analysis(kernel);
  for (Instruction& instruction : instructions(kernel)) {
    if (varies_by_itself(instruction, axis, keeps_groups)) analysis.mark(&instruction);
  }
  return std::move(analysis).finish();
}

}  // namespace plait::compiler
