#include "compiler/nvptx/sub_groups.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::nvptx {
namespace {

using namespace llvm;

Value* vote(IRBuilderBase& builder, Value* members, Value* condition) {
  return builder.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {members, condition});
}

// The threads of a warp that run each block. The hardware does not promise to join threads that
// have parted, so asking it who is active could miss some. A vote at each branch says who must
// come.
class Members {
 public:
  explicit Members(Function& kernel)
      : dominators_(kernel), post_dominators_(kernel), loops_(dominators_) {}

  Value* of(BasicBlock* block) {
    if (Value* known = members_.lookup(block)) return known;
    Value* found = find(block);
    return members_[block] = found;
  }

 private:
  Value* find(BasicBlock* block) {
    IRBuilder<> builder(block, block->getFirstInsertionPt());
    // Threads that have exited, or were never there, do not count.
    if (block->isEntryBlock()) return builder.getInt32(-1);
    if (loops_.isLoopHeader(block) && loops_.getLoopFor(block)->isLoopSimplifyForm()) {
      PHINode* phi = PHINode::Create(builder.getInt32Ty(), 2, "members", block->begin());
      members_[block] = phi;
      for (BasicBlock* from : predecessors(block)) phi->addIncoming(along(from, block), from);
      return phi;
    }
    if (BasicBlock* same = block_with_same_members(block)) return of(same);
    BasicBlock* from = block->getSinglePredecessor();
    if (from != nullptr && isa<BranchInst>(from->getTerminator())) return along(from, block);
    return builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
  }

  Value* along(BasicBlock* from, const BasicBlock* to) {
    Value* members = of(from);
    IRBuilder<> builder(from->getTerminator());
    const auto* branch = dyn_cast<BranchInst>(from->getTerminator());
    if (branch == nullptr) return builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
    if (from->getUniqueSuccessor() != nullptr) return members;
    Value* condition = branch->getCondition();
    return vote(builder, members,
                branch->getSuccessor(0) == to ? condition : builder.CreateNot(condition));
  }

  // An earlier block from which every thread comes here, once and in the same iteration.
  BasicBlock* block_with_same_members(BasicBlock* block) const {
    const Loop* loop = loops_.getLoopFor(block);
    if (loops_.isLoopHeader(block) || !dominators_.isReachableFromEntry(block)) return nullptr;
    SmallPtrSet<BasicBlock*, 1> avoided{block};
    for (auto* node = dominators_.getNode(block)->getIDom(); node != nullptr;
         node = node->getIDom()) {
      BasicBlock* earlier = node->getBlock();
      if (!post_dominators_.dominates(block, earlier)) return nullptr;
      if (loops_.getLoopFor(earlier) != loop) continue;
      SmallVector<BasicBlock*> next(successors(earlier));
      const bool may_skip =
          loop != nullptr && isPotentiallyReachableFromMany(next, loop->getHeader(), &avoided);
      return may_skip ? nullptr : earlier;
    }
    return nullptr;
  }

  DominatorTree dominators_;
  PostDominatorTree post_dominators_;
  LoopInfo loops_;
  DenseMap<BasicBlock*, Value*> members_;
};

}  // namespace

void lower_sub_groups(Function& kernel) {
  Members members(kernel);
  for (CallInst* call : instructions_of<CallInst>(kernel)) {
    const std::optional<SubGroupOperation> operation = as_sub_group_operation(*call);
    if (!operation) continue;
    Value* present = members.of(call->getParent());
    IRBuilder<> builder(call);
    switch (*operation) {
      case SubGroupOperation::Ballot:
        replace_and_erase(*call,
                          vote(builder, present, builder.CreateIsNotNull(call->getArgOperand(0))));
        break;
      case SubGroupOperation::Shuffle:
        replace_and_erase(
            *call, builder.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                                           {present, builder.CreateFreeze(call->getArgOperand(0)),
                                            call->getArgOperand(1), builder.getInt32(31)}));
        break;
      case SubGroupOperation::Barrier:
        builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {present});
        call->eraseFromParent();
        break;
    }
  }
}

}  // namespace plait::compiler::nvptx
