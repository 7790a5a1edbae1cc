#include "compiler/cpu/regions.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/cpu/crossings.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

// Shapes over a whole work-group, in which `is_uniform` means the same for all its work-items.
Divergence analyze_group(const ControlFlow& flow, AxisOrder axes) {
  const Function& item = flow.function();
  const Width width{.lanes = 16, .rows = 2};
  std::vector<Shape> arguments = vector_argument_shapes(item, axes, width);
  arguments[item_argument(item, ItemArgument::Position, axes.lanes)->getArgNo()].zero_bits = 0;
  arguments[item_argument(item, ItemArgument::Position, axes.planes)->getArgNo()].by_row = true;
  return {flow, width, arguments};
}

// A block is copied into each region that reaches it, so a run of `if (...) barrier();` would grow
// with its square. One more barrier ends all those regions.
void limit_copies(const Divergence& group) {
  constexpr size_t most_copies = 3;
  const ControlFlow& flow = group.flow();
  SmallPtrSet<const Loop*, 8> synchronizing;
  const bool has_sub_groups = uses_sub_groups(flow.function());
  bool may_part = false;
  for (const BasicBlock* block : flow.blocks()) {
    if (none_of(*block, is_barrier)) continue;
    may_part |= group.is_masked(block);
    for (const Loop* loop = flow.loop_of(block); loop != nullptr; loop = loop->getParentLoop()) {
      synchronizing.insert(loop);
    }
  }
  // Where work-items wait apart, the earliest region runs first. Outside of loops, that has those
  // at an added barrier catch up before any passes a real one.
  const auto may_wait_in = [&](const BasicBlock* block) {
    const Loop* loop = flow.loop_of(block);
    if (group.is_masked(block) && has_sub_groups) return false;  // Their lanes must stay together.
    if (may_part) return loop == nullptr;
    return !group.is_masked(block) && (loop == nullptr || synchronizing.contains(loop));
  };
  // Each region goes by the block in which it begins.
  DenseMap<const BasicBlock*, SmallSetVector<const BasicBlock*, most_copies + 1>> regions_at_end;
  for (BasicBlock* block : flow.blocks()) {
    SmallSetVector<const BasicBlock*, most_copies + 1> regions;
    for (const BasicBlock* from : predecessors(block)) regions.insert_range(regions_at_end[from]);
    if (regions.size() > most_copies && may_wait_in(block)) {
      IRBuilder<> builder(block, block->getFirstInsertionPt());
      create_barrier(builder);
    }
    if (regions.empty() || any_of(*block, is_barrier)) {
      regions.clear();
      regions.insert(block);
    }
    regions_at_end[block] = regions;
  }
}

// Makes each barrier the start of a block, which then stands for it. Returns where regions begin.
SmallVector<BasicBlock*> split_at_barriers(Function& item) {
  SmallVector<Instruction*> barriers;
  const ControlFlow flow(item);
  for (BasicBlock* block : flow.blocks()) {
    for (Instruction& instruction : *block) {
      if (is_barrier(instruction)) barriers.push_back(&instruction);
    }
  }
  SmallVector<BasicBlock*> starts{&item.getEntryBlock()};
  for (Instruction* barrier : barriers) {
    starts.push_back(barrier->getParent()->splitBasicBlock(barrier, "resume"));
    barrier->eraseFromParent();
  }
  return starts;
}

class Cutter {
 public:
  Cutter(ArrayRef<BasicBlock*> starts, const Divergence* group, ItemMemory& memory,
         Regions& regions)
      : regions_(regions), crossings_(group, memory, regions.state) {
    for (const auto& [index, start] : enumerate(starts)) indices_[start] = index;
    regions.list.resize(starts.size());
    regions.may_part = group == nullptr || any_of(starts, [&](const BasicBlock* start) {
                         return group->is_masked(start);
                       });
    if (!regions.may_part) return;
    waits_at_ = memory.add_array(4, Align(4));
    for (Region& region : regions.list) region.pending_flag = regions.state.add(1);
  }

  void cut(BasicBlock* start) {
    const Function& item = *start->getParent();
    const unsigned index = indices_.at(start);
    Region& region = regions_.list[index];
    region.function = Function::Create(item.getFunctionType(), GlobalValue::ExternalLinkage,
                                       "region." + Twine(index), start->getModule());
    IRBuilder<> builder(BasicBlock::Create(item.getContext(), "entry", region.function));
    if (regions_.may_part && index > 0) skip_unless_waiting(builder, index);

    ValueToValueMapTy copies;
    for (const Argument& argument : item.args()) {
      copies[&argument] = region.function->getArg(argument.getArgNo());
    }
    const BlockSet blocks = copy_blocks(start, region, copies);
    builder.SetInsertPoint(builder.CreateBr(cast<BasicBlock>(copies[start])));
    restore_values(builder, blocks, copies);

    if (region.successors == std::vector{Region::finished}) return;
    for (BasicBlock* block : blocks) {
      for (Instruction& original : *block) {
        if (original.getType()->isVoidTy()) continue;
        definitions_.emplace_back(cast<Instruction>(copies[&original]), &original);
      }
    }
  }

  // Once all regions are cut, it is known which values any of them restores.
  void save_values() const {
    for (const auto& [copy, original] : definitions_) crossings_.save(*copy, *original);
  }

 private:
  void skip_unless_waiting(IRBuilderBase& builder, unsigned index) const {
    Function* function = builder.GetInsertBlock()->getParent();
    BasicBlock* resume = BasicBlock::Create(builder.getContext(), "waiting", function);
    BasicBlock* skip = BasicBlock::Create(builder.getContext(), "elsewhere", function);
    ReturnInst::Create(builder.getContext(), skip);
    Value* at =
        builder.CreateLoad(builder.getInt32Ty(), ItemMemory::element(builder, waits_at_, 4));
    builder.CreateCondBr(builder.CreateICmpEQ(at, builder.getInt32(index)), resume, skip);
    builder.SetInsertPoint(resume);
  }

  void leave(BasicBlock* block, Region& region, unsigned next) const {
    block->getTerminator()->eraseFromParent();
    IRBuilder<> builder(block);
    Value* state = item_argument(*region.function, ItemArgument::StateOut);
    if (!regions_.may_part) {
      GroupState::store(builder, builder.getInt32(next), state, GroupState::next_region);
    } else {
      builder.CreateStore(builder.getInt32(next), ItemMemory::element(builder, waits_at_, 4));
      GroupState::store(builder, builder.getInt8(1), state, regions_.list[next].pending_flag);
    }
    builder.CreateRetVoid();
    if (!is_contained(region.successors, next)) region.successors.push_back(next);
  }

  BlockSet copy_blocks(BasicBlock* start, Region& region, ValueToValueMapTy& copies) const {
    BlockSet blocks;
    blocks.insert(start);
    for (size_t index = 0; index < blocks.size(); ++index) {
      BasicBlock* block = blocks[index];
      BasicBlock* copy = CloneBasicBlock(block, copies, "", region.function);
      copies[block] = copy;
      if (succ_empty(block)) {
        leave(copy, region, Region::finished);
      } else if (const auto next = indices_.find(block->getSingleSuccessor());
                 next != indices_.end()) {
        leave(copy, region, next->second);
      } else {
        blocks.insert_range(successors(block));
      }
    }
    for (BasicBlock* block : blocks) {
      auto* copy = cast<BasicBlock>(copies[block]);
      for (PHINode& phi : copy->phis()) {
        phi.removeIncomingValueIf(
            [&](unsigned edge) { return !blocks.contains(phi.getIncomingBlock(edge)); });
      }
      for (Instruction& instruction : *copy) {
        RemapInstruction(&instruction, copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      }
    }
    return blocks;
  }

  // Mends each use that a work-item can reach without passing the definition in this region.
  void restore_values(IRBuilderBase& builder, const BlockSet& blocks, ValueToValueMapTy& copies) {
    Function& region = *builder.GetInsertBlock()->getParent();
    const DominatorTree dominators(region);
    DenseMap<Value*, Instruction*> originals;
    for (BasicBlock* block : blocks) {
      for (Instruction& original : *block) originals[copies.lookup(&original)] = &original;
    }
    MapVector<Instruction*, SmallVector<Use*>> broken;
    for (Instruction& user : instructions(region)) {
      for (Use& use : user.operands()) {
        auto* value = dyn_cast<Instruction>(use);
        if (value != nullptr &&
            (value->getFunction() != &region || !dominators.dominates(value, use))) {
          broken[value].push_back(&use);
        }
      }
    }

    Crossings::Restored restored;
    for (const auto& [value, uses] : broken) {
      Instruction* original = originals.lookup(value);
      SSAUpdater updater;
      updater.Initialize(value->getType(), value->getName());
      updater.AddAvailableValue(builder.GetInsertBlock(),
                                crossings_.restore(builder, original ? original : value, restored));
      if (original != nullptr) updater.AddAvailableValue(value->getParent(), value);
      for (Use* use : uses) updater.RewriteUse(*use);
    }
  }

  Regions& regions_;
  Crossings crossings_;
  DenseMap<const BasicBlock*, unsigned> indices_;
  uint64_t waits_at_ = 0;
  std::vector<std::pair<Instruction*, Instruction*>> definitions_;  // A copy and its original.
};

}  // namespace

Regions cut_at_barriers(Function& item, AxisOrder axes, ItemMemory& memory, bool analyze) {
  Regions regions;
  if (!has_barrier(item)) {
    regions.list.push_back({.function = &item, .successors = {Region::finished}});
    return regions;
  }
  {
    const ControlFlow flow(item);
    analyze &= flow.always_returns();
    if (analyze) {
      const Divergence group = analyze_group(flow, axes);
      limit_copies(group);
      split_inductions(group);
    }
  }
  const SmallVector<BasicBlock*> starts = split_at_barriers(item);
  {
    const ControlFlow flow(item);
    const auto group = analyze ? std::optional(analyze_group(flow, axes)) : std::nullopt;
    Cutter cutter(starts, group ? &*group : nullptr, memory, regions);
    for (BasicBlock* start : starts) cutter.cut(start);
    cutter.save_values();
  }
  item.eraseFromParent();
  return regions;
}

}  // namespace plait::compiler::cpu
