#include "compiler/nvptx/merging.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/nvptx/ptx.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::nvptx {
namespace {

using namespace llvm;

// Below two warps, the limit on blocks keeps a multiprocessor from filling.
constexpr uint64_t smallest_efficient_group = 64;
constexpr uint64_t shortest_efficient_row = 16;

// It may ask for the thread's own ids.
bool is_inline_ptx(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && call->isInlineAsm();
}

// How a value changes from one work-item to the next along x, roughly. Later is worse.
enum class Step { None, Small, Large };

class Steps {
 public:
  Step of(const Value* value) {
    const auto* instruction = dyn_cast<Instruction>(value);
    if (instruction == nullptr) return Step::None;
    // A loop's counter is taken to change as its start does.
    if (const auto [known, is_new] = steps_.try_emplace(value); !is_new) return known->second;
    const Step found = find(*instruction);
    return steps_[value] = found;
  }

 private:
  Step find(const Instruction& instruction) {
    if (const std::optional<AxisQuery> asked = as_query(instruction)) {
      const bool is_id = asked->query == Query::GlobalId || asked->query == Query::LocalId;
      return is_id && asked->axis == 0 ? Step::Small : Step::None;
    }
    Step step = Step::None;
    for (const Value* operand : instruction.operands()) step = std::max(step, of(operand));
    return step == Step::Small && !keeps_step_small(instruction) ? Step::Large : step;
  }

  bool keeps_step_small(const Instruction& instruction) {
    if (const auto* address = dyn_cast<GetElementPtrInst>(&instruction)) {
      constexpr uint64_t widest_element = 16;
      return of(address->getPointerOperand()) == Step::Small ||
             instruction.getDataLayout().getTypeAllocSize(address->getSourceElementType()) <=
                 widest_element;
    }
    return isa<CastInst, PHINode, MinMaxIntrinsic, FreezeInst>(instruction) ||
           is_contained({Instruction::Add, Instruction::Sub, Instruction::Or, Instruction::And},
                        instruction.getOpcode());
  }

  DenseMap<const Value*, Step> steps_;
};

// A warp that is folded into short rows needs a cache line for each. That tells where loads are
// many and all run along x.
bool prefers_long_rows(Function& function) {
  constexpr unsigned many_loads = 4;
  const LoopInfo loops{DominatorTree(function)};
  Steps steps;
  unsigned loads = 0;
  for (const Instruction& instruction : instructions(function)) {
    const Value* pointer = getLoadStorePointerOperand(&instruction);
    if (pointer == nullptr ||
        pointer->getType()->getPointerAddressSpace() != address_space::global) {
      continue;
    }
    if (steps.of(pointer) == Step::Large) return false;
    if (steps.of(pointer) == Step::Small && isa<LoadInst>(instruction)) {
      loads += loops.getLoopFor(instruction.getParent()) != nullptr ? many_loads : 1;
    }
  }
  return loads >= many_loads;
}

}  // namespace

bool should_merge_groups(Function& function, const KernelInfo& kernel, const LaunchFacts& facts) {
  const std::optional<Size3> size = facts.group_size(kernel);
  if (!size || cooperates(function) || any_of(instructions(function), is_inline_ptx)) return false;
  if (facts.interleaving) return !facts.interleaving->keeps_groups;
  // An OpenCL program tunes its local size for the device; a shader's is fixed for all of them.
  return volume(*size) < smallest_efficient_group ||
         (kernel.shader && volume(*size) <= merged_block_threads &&
          (*size)[0] < shortest_efficient_row && prefers_long_rows(function));
}

}  // namespace plait::compiler::nvptx
