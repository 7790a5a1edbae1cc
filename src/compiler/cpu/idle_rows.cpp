#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/cpu/regions.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;
using Edge = std::pair<BasicBlock*, BasicBlock*>;

// The successor of `branch` that only a leading part of each row takes, if there is one.
BasicBlock* leading_side(const BranchInst& branch, const Value* position,
                         const Divergence& shapes) {
  // A position is small and not negative, so as an `int` it keeps its order.
  const auto is_position = [&](Value* value) {
    return value->getType()->getScalarSizeInBits() >= 32 &&
           match(value, m_TruncOrSelf(m_Specific(position)));
  };
  const auto* comparison = dyn_cast<ICmpInst>(branch.getCondition());
  if (comparison == nullptr) return nullptr;
  const bool swapped = !is_position(comparison->getOperand(0));
  Value* bound = comparison->getOperand(swapped ? 0 : 1);
  if (!is_position(comparison->getOperand(swapped ? 1 : 0)) || !shapes.shape(bound).is_uniform()) {
    return nullptr;
  }
  const auto predicate = swapped ? comparison->getSwappedPredicate() : comparison->getPredicate();
  if (ICmpInst::isEquality(predicate) && !match(bound, m_Zero())) return nullptr;
  const bool leading_if_true =
      ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate) || predicate == ICmpInst::ICMP_EQ;
  return branch.getSuccessor(leading_if_true ? 0 : 1);
}

// Stores to the group's state are the same for all work-items, and the first has made them.
bool only_updates_group_state(const BasicBlock& block) {
  const Value* state = item_argument(*block.getParent(), ItemArgument::StateOut);
  return all_of(block, [&](const Instruction& instruction) {
    const auto* store = dyn_cast<StoreInst>(&instruction);
    if (store == nullptr) return !instruction.mayHaveSideEffects();
    return getUnderlyingObject(store->getPointerOperand()) == state;
  });
}

// The one edge without which the region does nothing, and on which its work-items first part.
std::optional<Edge> find_working_edge(Function& function, AxisOrder axes) {
  const ControlFlow flow(function);
  if (!flow.always_returns()) return std::nullopt;
  const Width width{.lanes = 2};
  std::vector<Shape> arguments = vector_argument_shapes(function, axes, width);
  const Argument* position = item_argument(function, ItemArgument::Position, axes.lanes);
  arguments[position->getArgNo()].zero_bits = 0;
  const Divergence shapes(flow, width, arguments);

  std::optional<Edge> edge;
  BlockSet idle;
  idle.insert(&function.getEntryBlock());
  for (size_t index = 0; index < idle.size(); ++index) {
    BasicBlock* block = idle[index];
    if (flow.loop_of(block) != nullptr || !only_updates_group_state(*block)) return std::nullopt;
    BasicBlock* working = nullptr;
    if (shapes.branch_diverges(block)) {
      working = leading_side(*cast<BranchInst>(block->getTerminator()), position, shapes);
      if (working == nullptr || edge || block->getUniqueSuccessor()) return std::nullopt;
      edge.emplace(block, working);
    }
    for (BasicBlock* next : successors(block)) {
      if (next != working) idle.insert(next);
    }
  }
  return edge;
}

}  // namespace

void find_idle_row_ends(Region& region, AxisOrder axes) {
  const std::optional<Edge> edge = find_working_edge(*region.function, axes);
  if (!edge) return;
  BasicBlock* busy = SplitEdge(edge->first, edge->second);
  IRBuilder<> builder(busy->getTerminator());
  GroupState::store(builder, builder.getInt8(1),
                    item_argument(*region.function, ItemArgument::StateOut),
                    GroupState::row_is_busy);
  region.idles_to_row_end = true;
}

}  // namespace plait::compiler::cpu
