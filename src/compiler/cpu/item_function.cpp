#include "compiler/cpu/item_function.hpp"

#include <bit>

#include <llvm/IR/InstIterator.h>

#include "compiler/cpu/target.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

constexpr auto item_argument_count = static_cast<unsigned>(ItemArgument::End);

bool uses_local_memory(const Instruction& instruction) {
  return any_of(instruction.operands(), [](const Value* operand) {
    return operand->getType()->isPointerTy() &&
           operand->getType()->getPointerAddressSpace() == address_space::local;
  });
}

// A power of two that divides the global id of every tile's first work-item.
uint64_t origin_alignment(const LaunchFacts& facts, bool tiles_are_groups, unsigned axis) {
  if (!facts.zero_global_offset || !tiles_are_groups || !facts.local_size) return 1;
  return uint64_t{1} << std::countr_zero((*facts.local_size)[axis]);
}

// Null for the queries that are the same throughout a tile.
Value* answer_query(IRBuilderBase& builder, AxisQuery asked, const LaunchFacts& facts,
                    bool tiles_are_groups) {
  const Function& function = *builder.GetInsertBlock()->getParent();
  Value* position = item_argument(function, ItemArgument::Position, asked.axis);
  const auto global_id = [&] {
    // The mask changes nothing, but tells the analysis of the alignment.
    Value* origin = builder.CreateAnd(item_argument(function, ItemArgument::Origin, asked.axis),
                                      -origin_alignment(facts, tiles_are_groups, asked.axis));
    return builder.CreateAdd(origin, position);
  };
  // Where a tile is no group, only axes of local size 1 are asked for local and group ids.
  switch (asked.query) {
    case Query::GlobalId:
      return global_id();
    case Query::LocalId:
      return tiles_are_groups ? position : builder.getInt64(0);
    case Query::GroupId:
      if (tiles_are_groups) return nullptr;
      return builder.CreateSub(global_id(), create_query(builder, Query::GlobalOffset, asked.axis));
    default:
      return nullptr;
  }
}

}  // namespace

Argument* item_argument(const Function& function, ItemArgument which, unsigned axis) {
  return function.getArg(function.arg_size() - item_argument_count + static_cast<unsigned>(which) +
                         axis);
}

bool has_barrier(const Function& function) {
  return any_of(instructions(function), is_barrier);
}

bool observes_groups(const Function& kernel, const LaunchFacts& facts) {
  return any_of(instructions(kernel), [&](const Instruction& instruction) {
    if (is_barrier(instruction) || uses_local_memory(instruction)) return true;
    const std::optional<AxisQuery> asked = as_query(instruction);
    if (!asked || (asked->query != Query::LocalId && asked->query != Query::GroupId)) return false;
    return !facts.local_size || (*facts.local_size)[asked->axis] != 1;
  });
}

Function& make_item_function(Function& kernel, const LaunchFacts& facts, bool tiles_are_groups) {
  IRBuilder<> builder(kernel.getContext());
  SmallVector<Type*> types(kernel.getFunctionType()->params());
  constexpr auto integers = static_cast<unsigned>(ItemArgument::ItemMemory);
  types.append(integers, builder.getInt64Ty());
  types.append(item_argument_count - integers, builder.getPtrTy());
  Function& item = *Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                     GlobalValue::ExternalLinkage, "item", kernel.getParent());
  item.splice(item.end(), &kernel);
  for (Argument& argument : kernel.args()) {
    argument.replaceAllUsesWith(item.getArg(argument.getArgNo()));
    item.getArg(argument.getArgNo())->takeName(&argument);
  }
  kernel.eraseFromParent();

  for (Instruction& instruction : make_early_inc_range(instructions(item))) {
    const std::optional<AxisQuery> asked = as_query(instruction);
    if (!asked) continue;
    builder.SetInsertPoint(&instruction);
    if (Value* answer = answer_query(builder, *asked, facts, tiles_are_groups)) {
      instruction.replaceAllUsesWith(answer);
      instruction.eraseFromParent();
    }
  }
  return item;
}

std::vector<Shape> vector_argument_shapes(const Function& function, AxisOrder axes, Width width) {
  std::vector<Shape> shapes(function.arg_size());
  const auto shape = [&](ItemArgument which, unsigned axis = 0) -> Shape& {
    return shapes[item_argument(function, which, axis)->getArgNo()];
  };
  shape(ItemArgument::Position, axes.lanes) = {
      .stride = 1, .zero_bits = static_cast<unsigned>(std::countr_zero(width.lanes))};
  shape(ItemArgument::Position, axes.rows).by_row = width.rows > 1;
  shape(ItemArgument::Slot) = {.stride = 1, .by_row = width.rows > 1};
  return shapes;
}

}  // namespace plait::compiler::cpu
