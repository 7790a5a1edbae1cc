#include "compiler/passes/interleave_items.hpp"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/item_variance.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

using namespace llvm;

constexpr size_t most_instructions = 8000;

bool any_instruction(const Detour& detour, const auto& test) {
  return any_of(drop_begin(detour.blocks),
                [&](const BasicBlock* block) { return any_of(*block, test); });
}

// Short arithmetic gains nothing from running side by side, and often parts by its data.
bool is_worth_asking(const Detour& detour) {
  BasicBlock* branch = detour.blocks.front();
  const bool loops = any_of(predecessors(branch),
                            [&](BasicBlock* before) { return detour.blocks.contains(before); });
  return isa<BranchInst>(branch->getTerminator()) &&
         (loops || any_instruction(detour, [](const Instruction& it) {
            return isa<LoadInst>(it) || it.mayWriteToMemory();
          }));
}

// The blocks that the work-items of a thread can reach together.
SetVector<BasicBlock*> joint_blocks(Function& kernel, const ItemVariance& variance) {
  SetVector<BasicBlock*> blocks;
  blocks.insert(&kernel.getEntryBlock());
  for (size_t next = 0; next < blocks.size(); ++next) {
    const auto* found = variance.detours.find(blocks[next]);
    const bool parts = found != variance.detours.end();
    if (parts) blocks.insert(found->second.meeting);
    if (!parts || is_worth_asking(found->second)) blocks.insert_range(successors(blocks[next]));
  }
  return blocks;
}

// Programs for GPUs also count on a warp to reach a fence together.
bool is_meeting_point(const Instruction& instruction) {
  return is_barrier(instruction) || isa<FenceInst>(instruction);
}

bool is_opaque_call(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr || is_barrier(*call) || as_query(*call)) return false;
  return !isa<IntrinsicInst>(call) || call->isConvergent();
}

// Gives the kernel one exit, each choice of ways a block of its own, and its queries the top.
void normalize(Function& kernel) {
  removeUnreachableBlocks(kernel);
  BasicBlock* exit = BasicBlock::Create(kernel.getContext(), "", &kernel);
  for (Instruction* it : instructions_of(kernel)) {
    if (isa<ReturnInst, UnreachableInst>(it)) {
      ReplaceInstWithInst(it, BranchInst::Create(exit));
    } else if (it->isTerminator() && it->getNumSuccessors() > 1) {
      it->getParent()->splitBasicBlock(it);
    } else if (as_query(*it)) {
      const auto top = kernel.getEntryBlock().begin();
      if (&*top != it) it->moveBefore(top);
    }
  }
  ReturnInst::Create(kernel.getContext(), exit);
}

// Blocks can then be copied and joined freely.
void move_crossing_values_to_memory(Function& kernel) {
  const std::vector<PHINode*> phis = instructions_of<PHINode>(kernel);
  for (Instruction* it : instructions_of(kernel)) {
    const bool crosses = any_of(it->users(), [&](const User* user) {
      return isa<PHINode>(user) || cast<Instruction>(user)->getParent() != it->getParent();
    });
    if (crosses && !isa<AllocaInst>(it)) DemoteRegToStack(*it);
  }
  for (PHINode* phi : phis) DemotePHIToStack(phi);
}

// What a work-item gets for a query, in terms of its thread's. Null if the same.
Value* answer(IRBuilderBase& builder, Query query, const Interleaving& way, unsigned item) {
  const auto ask = [&](Query other) {
    return builder.CreateTrunc(create_query(builder, other, way.axis), builder.getInt32Ty());
  };
  const auto add = [&](Value* a, Value* b) { return builder.CreateAdd(a, b, "", true, true); };
  const auto times = [&](Value* a, uint32_t b) {
    return builder.CreateMul(a, builder.getInt32(b), "", true, true);
  };
  Value* run = builder.getInt32(way.run);
  Value* group = builder.getInt32(way.group);
  const auto place = [&](Value* runs, Value* within) {
    return add(add(times(runs, way.run * way.items), within), builder.getInt32(item * way.run));
  };
  const auto position = [&] {
    Value* thread = ask(Query::GroupId);
    return way.keeps_groups
               ? place(thread, ask(Query::LocalId))
               : place(builder.CreateUDiv(thread, run), builder.CreateURem(thread, run));
  };
  switch (query) {
    case Query::GlobalId:
      return add(position(), ask(Query::GlobalOffset));
    case Query::LocalId:
      return way.keeps_groups ? place(builder.getInt32(0), ask(Query::LocalId))
                              : builder.CreateURem(position(), group);
    case Query::GroupId:
      return way.keeps_groups ? nullptr : builder.CreateUDiv(position(), group);
    case Query::GlobalSize:
      return times(ask(Query::GlobalSize), way.items);
    case Query::GroupCount:
      return builder.CreateUDiv(times(ask(Query::GlobalSize), way.items), group);
    default:
      return nullptr;
  }
}

class Interleaver {
 public:
  Interleaver(Function& kernel, const Interleaving& way)
      : kernel_(kernel), way_(way), copies_(way.items) {}

  void run() {
    normalize(kernel_);
    const ItemVariance variance = find_item_variance(kernel_, way_.axis, way_.keeps_groups);
    const SetVector<BasicBlock*> joint = joint_blocks(kernel_, variance);
    SmallVector<Parting> partings;
    for (const auto& [branch, detour] : variance.detours) {
      if (joint.contains(branch)) partings.push_back({&detour, is_worth_asking(detour)});
    }
    for (Instruction& it : instructions(kernel_)) {
      if (!variance.varying.contains(&it) && !isa<PHINode>(it)) shared_.insert(&it);
    }

    move_crossing_values_to_memory(kernel_);
    for (AllocaInst* variable : instructions_of<AllocaInst>(kernel_)) repeat(*variable);
    for (Parting& parting : partings) parting.alone = copy_for_each_item(*parting.detour);
    for (BasicBlock* block : joint) {
      for (Instruction* it : to_vector(make_pointer_range(*block))) {
        if (!it->isTerminator() && !isa<AllocaInst>(it)) repeat(*it);
      }
    }
    for (const Parting& parting : partings) part_on_disagreement(parting);
    replace_first_items_queries();
    removeUnreachableBlocks(kernel_);
  }

 private:
  struct Parting {
    const Detour* detour = nullptr;
    bool is_worth_asking = false;
    BasicBlock* alone = nullptr;  // From here each work-item takes the detour in turn.
  };

  // The first work-item keeps the original instructions, and shares them where it can.
  void repeat(Instruction& original) {
    const std::optional<AxisQuery> asked = as_query(original);
    const bool is_shared = shared_.contains(&original);
    IRBuilder<> builder(original.getNextNode());
    if (asked && asked->axis == way_.axis) {
      Value* first = answer_in_full(builder, asked->query, 0);
      if (first == nullptr) return;
      answers_.emplace_back(&original, first);
      for (unsigned item = 1; item < way_.items && !is_shared; ++item) {
        copies_[item][&original] = answer_in_full(builder, asked->query, item);
      }
      return;
    }
    for (unsigned item = 1; item < way_.items && !is_shared; ++item) {
      Instruction* copy = builder.Insert(original.clone());
      for (Use& operand : copy->operands()) operand = of_item(operand, item);
      copies_[item][&original] = copy;
    }
  }

  Value* answer_in_full(IRBuilderBase& builder, Query query, unsigned item) const {
    Value* value = answer(builder, query, way_, item);
    return value != nullptr ? builder.CreateZExt(value, builder.getInt64Ty(), "", true) : nullptr;
  }

  Value* of_item(Value* value, unsigned item) const {
    return copies_[item].lookup_or(value, value);
  }

  BasicBlock* copy_for_each_item(const Detour& detour) {
    BasicBlock* next = detour.meeting;
    for (unsigned item = way_.items; item-- != 0;) {
      ValueToValueMapTy map;
      for (const auto& [variable, copy] : copies_[item]) map[variable] = copy;
      map[detour.meeting] = next;
      SmallVector<BasicBlock*> blocks;
      for (BasicBlock* block : detour.blocks) {
        map[block] = blocks.emplace_back(CloneBasicBlock(block, map, "", &kernel_));
      }
      remapInstructionsInBlocks(blocks, map);
      next = blocks.front();
    }
    return next;
  }

  void part_on_disagreement(const Parting& parting) {
    BasicBlock* block = parting.detour->blocks.front();
    Instruction* choice = block->getTerminator();
    if (!parting.is_worth_asking)
      return ReplaceInstWithInst(choice, BranchInst::Create(parting.alone));
    IRBuilder<> builder(choice);
    Value* first = cast<BranchInst>(choice)->getCondition();
    Value* differ = builder.getFalse();
    for (unsigned item = 1; item < way_.items; ++item) {
      differ = builder.CreateOr(builder.CreateXor(first, of_item(first, item)), differ);
    }
    BasicBlock* together = block->splitBasicBlock(choice);
    block->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(block);
    builder.CreateCondBr(differ, parting.alone, together,
                         MDBuilder(kernel_.getContext()).createUnlikelyBranchWeights());
  }

  void replace_first_items_queries() {
    for (const auto& [query, value] : answers_) replace_and_erase(*query, value);
  }

  Function& kernel_;
  const Interleaving& way_;
  DenseSet<const Instruction*> shared_;
  std::vector<DenseMap<Value*, Value*>> copies_;  // By item.
  SmallVector<std::pair<Instruction*, Value*>> answers_;
};

}  // namespace

bool can_interleave(Function& kernel, const Interleaving& interleaving) {
  size_t size = kernel.getInstructionCount() * interleaving.items;
  const bool needs_groups = cooperates(kernel) || any_of(instructions(kernel), is_meeting_point);
  if (size > most_instructions || any_of(instructions(kernel), is_opaque_call) ||
      may_poll(kernel) || (needs_groups && !interleaving.keeps_groups)) {
    return false;
  }
  ValueToValueMapTy map;
  Function& copy = *CloneFunction(&kernel, map);
  const scope_exit discard([&] { copy.eraseFromParent(); });
  normalize(copy);
  const ItemVariance variance =
      find_item_variance(copy, interleaving.axis, interleaving.keeps_groups);
  for (const auto& [branch, detour] : variance.detours) {
    if (detour.meeting == nullptr || any_instruction(detour, is_meeting_point)) return false;
  }
  for (BasicBlock* block : joint_blocks(copy, variance)) {
    for (const BasicBlock* part : variance.detours.lookup(block).blocks) {
      size += part->size() * interleaving.items;
    }
  }
  return size <= most_instructions;
}

void interleave_items(Function& kernel, const Interleaving& interleaving) {
  Interleaver(kernel, interleaving).run();
}

}  // namespace plait::compiler
