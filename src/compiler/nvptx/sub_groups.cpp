#include "compiler/nvptx/sub_groups.hpp"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/nvptx/partings.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::nvptx {
namespace {

using namespace llvm;

Value* vote(IRBuilderBase& builder, Value* members, Value* condition) {
  return builder.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {members, condition});
}

// LLVM's own search gives up after a few dozen blocks.
bool leads_around(BasicBlock* from, const BasicBlock* avoided, BasicBlock* to) {
  SmallSetVector<BasicBlock*, 16> reached(from_range, successors(from));
  for (size_t index = 0; index < reached.size(); ++index) {
    if (reached[index] != avoided) reached.insert_range(successors(reached[index]));
  }
  return reached.contains(to);
}

// The threads of a warp that run each block. The hardware does not promise to join threads that
// have parted, so asking it who is active could miss some. A vote at each branch says who must
// come.
class Members {
 public:
  Members(Function& kernel, bool has_whole_warps)
      : dominators_(kernel),
        post_dominators_(kernel),
        loops_(dominators_),
        partings_(find_partings(kernel)),
        has_whole_warps_(has_whole_warps) {}

  Value* of(BasicBlock* block) {
    if (Value* known = members_.lookup(block)) return known;
    Value* found = find(block);
    return members_[block] = found;
  }

  // Whether no answer so far can miss a thread that comes by another way or in another turn.
  bool are_complete() const { return are_complete_; }

 private:
  Value* ask_hardware(IRBuilderBase& builder) {
    are_complete_ = false;
    return builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
  }

  Value* find(BasicBlock* block) {
    IRBuilder<> builder(block, block->getFirstInsertionPt());
    if (block->isEntryBlock()) {
      Value* all = builder.getInt32(-1);
      builder.SetInsertPoint(block->getFirstNonPHIOrDbgOrAlloca());
      return has_whole_warps_ ? all : vote(builder, all, builder.getTrue());
    }
    if (BasicBlock* same = dominator_if_none_part(block)) return of(same);
    if (loops_.isLoopHeader(block) && loops_.getLoopFor(block)->isLoopSimplifyForm()) {
      PHINode* phi = PHINode::Create(builder.getInt32Ty(), 2, "members", block->begin());
      members_[block] = phi;
      for (BasicBlock* from : predecessors(block)) phi->addIncoming(along(from, block), from);
      return phi;
    }
    if (BasicBlock* same = block_with_same_members(block)) return of(same);
    BasicBlock* from = block->getSinglePredecessor();
    if (from != nullptr && isa<BranchInst>(from->getTerminator())) return along(from, block);
    return ask_hardware(builder);
  }

  Value* along(BasicBlock* from, const BasicBlock* to) {
    Value* members = of(from);
    IRBuilder<> builder(from->getTerminator());
    const auto* branch = dyn_cast<BranchInst>(from->getTerminator());
    if (!partings_.contains(from) || from->getUniqueSuccessor() != nullptr) return members;
    if (branch == nullptr) return ask_hardware(builder);
    const Loop* loop = loops_.getLoopFor(from);
    are_complete_ &= loop == nullptr || loop->contains(to);
    Value* condition = branch->getCondition();
    return vote(builder, members,
                branch->getSuccessor(0) == to ? condition : builder.CreateNot(condition));
  }

  // The nearest block on every way here, if threads part nowhere between it and here.
  BasicBlock* dominator_if_none_part(BasicBlock* block) const {
    if (!dominators_.isReachableFromEntry(block)) return nullptr;
    BasicBlock* dominator = dominators_.getNode(block)->getIDom()->getBlock();
    SmallSetVector<BasicBlock*, 16> between(from_range, predecessors(block));
    for (size_t index = 0; index < between.size(); ++index) {
      BasicBlock* earlier = between[index];
      if (partings_.contains(earlier)) return nullptr;
      if (earlier != dominator) between.insert_range(predecessors(earlier));
    }
    // Threads leave a loop in different turns even by a branch on which those in it agree.
    const Loop* left = loops_.getLoopFor(dominator);
    return left == nullptr || left->contains(block) ? dominator : nullptr;
  }

  // An earlier block from which every thread comes here, once and in the same iteration.
  BasicBlock* block_with_same_members(BasicBlock* block) const {
    const Loop* loop = loops_.getLoopFor(block);
    if (loops_.isLoopHeader(block) || !dominators_.isReachableFromEntry(block)) return nullptr;
    for (auto* node = dominators_.getNode(block)->getIDom(); node != nullptr;
         node = node->getIDom()) {
      BasicBlock* earlier = node->getBlock();
      if (!post_dominators_.dominates(block, earlier)) return nullptr;
      if (loops_.getLoopFor(earlier) != loop) continue;
      const bool may_skip = loop != nullptr && leads_around(earlier, block, loop->getHeader());
      return may_skip ? nullptr : earlier;
    }
    return nullptr;
  }

  DominatorTree dominators_;
  PostDominatorTree post_dominators_;
  LoopInfo loops_;
  SmallPtrSet<const BasicBlock*, 16> partings_;
  bool has_whole_warps_;
  bool are_complete_ = true;
  DenseMap<BasicBlock*, Value*> members_;
};

// On a copy, because finding the members adds votes.
bool can_find_members(Function& kernel) {
  ValueToValueMapTy copies;
  Function* copy = CloneFunction(&kernel, copies);
  const scope_exit erase([&] { copy->eraseFromParent(); });
  Members members(*copy, true);
  for (CallInst* call : instructions_of<CallInst>(*copy)) {
    if (as_sub_group_operation(*call)) members.of(call->getParent());
  }
  return members.are_complete();
}

void return_where_unreachable(Function& kernel) {
  for (UnreachableInst* end : instructions_of<UnreachableInst>(kernel)) {
    ReplaceInstWithInst(end, ReturnInst::Create(kernel.getContext()));
  }
}

void lower_operations(Function& kernel, bool has_whole_warps) {
  Members members(kernel, has_whole_warps);
  for (CallInst* call : instructions_of<CallInst>(kernel)) {
    const std::optional<SubGroupOperation> operation = as_sub_group_operation(*call);
    if (!operation) continue;
    Value* present = members.of(call->getParent());
    IRBuilder<> builder(call);
    switch (*operation) {
      case SubGroupOperation::Ballot: {
        Value* votes = builder.CreateIsNotNull(call->getArgOperand(0));
        replace_and_erase(*call,
                          votes == builder.getTrue() ? present : vote(builder, present, votes));
        break;
      }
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

}  // namespace

void lower_sub_groups(PassRunner& steps, Function& kernel, const std::optional<Size3>& local_size) {
  steps.run_llvm("simplify-loops", "function(lower-switch,loop-simplify)");
  // A way out of a branch or a loop, such as a return, leaves no block at which all threads vote.
  if (!can_find_members(kernel)) {
    return_where_unreachable(kernel);
    steps.run_llvm(
        "structure",
        "function(mergereturn,fix-irreducible,unify-loop-exits,structurizecfg,loop-simplify)");
  }
  steps.run("sub-groups", [&] {
    lower_operations(kernel, local_size && volume(*local_size) % gpu_sub_group_size == 0);
  });
}

}  // namespace plait::compiler::nvptx
