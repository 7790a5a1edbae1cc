#include "compiler/cpu/item_function.hpp"

#include <bit>

#include <llvm/IR/InstIterator.h>

#include "compiler/cpu/target.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

constexpr auto item_argument_count = static_cast<unsigned>(ItemArgument::End);

// A power of two that divides the global id of every tile's first work-item.
uint64_t origin_alignment(const LaunchFacts& facts, TileKind tiles, unsigned axis) {
  if (!facts.zero_global_offset || tiles == TileKind::Free || !facts.local_size) return 1;
  return uint64_t{1} << std::countr_zero((*facts.local_size)[axis]);
}

Value* position_in_flat_group(IRBuilderBase& builder, const LaunchFacts& facts, unsigned axis) {
  Value* rest = item_argument(*builder.GetInsertBlock()->getParent(), ItemArgument::Position);
  for (unsigned inner = 0;; ++inner) {
    const uint64_t known = facts.local_size ? (*facts.local_size)[inner] : 0;
    Value* size = create_query(builder, Query::LocalSize, inner);
    // The analysis follows shifts and masks exactly, but not divisions.
    const bool by_bits = std::has_single_bit(known);
    if (known != 0) size = builder.getInt64(known);
    if (inner < axis) {
      rest = by_bits ? builder.CreateLShr(rest, std::countr_zero(known))
                     : builder.CreateUDiv(rest, size);
    } else if (known == 1) {
      return builder.getInt64(0);
    } else if (known != 0 && known == volume(*facts.local_size)) {
      return rest;
    } else {
      return by_bits ? builder.CreateAnd(rest, known - 1) : builder.CreateURem(rest, size);
    }
  }
}

// Null for the queries that are the same throughout a tile.
Value* answer_query(IRBuilderBase& builder, AxisQuery asked, const LaunchFacts& facts,
                    TileKind tiles) {
  const Function& function = *builder.GetInsertBlock()->getParent();
  const auto position = [&]() -> Value* {
    if (tiles == TileKind::FlatGroup) return position_in_flat_group(builder, facts, asked.axis);
    return item_argument(function, ItemArgument::Position, asked.axis);
  };
  const auto global_id = [&] {
    // The mask changes nothing, but tells the analysis of the alignment.
    Value* origin = builder.CreateAnd(item_argument(function, ItemArgument::Origin, asked.axis),
                                      -origin_alignment(facts, tiles, asked.axis));
    return builder.CreateAdd(origin, position());
  };
  // Where a tile is no group, only axes of local size 1 are asked for local and group ids.
  switch (asked.query) {
    case Query::GlobalId:
      return global_id();
    case Query::LocalId:
      return tiles != TileKind::Free ? position() : builder.getInt64(0);
    case Query::LocalIndex:
      return item_argument(function, ItemArgument::Position);
    case Query::GroupId:
      if (tiles != TileKind::Free) return nullptr;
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

TileKind tile_kind(const Function& kernel, const LaunchFacts& facts) {
  const auto asks_for_index = [](const Instruction& instruction) {
    const std::optional<AxisQuery> asked = as_query(instruction);
    return asked && asked->query == Query::LocalIndex;
  };
  if (uses_sub_groups(kernel) || any_of(instructions(kernel), asks_for_index))
    return TileKind::FlatGroup;
  const bool asks_for_group = any_of(instructions(kernel), [&](const Instruction& instruction) {
    const std::optional<AxisQuery> asked = as_query(instruction);
    if (asked && asked->query == Query::LocalSize) return facts.uneven_groups;
    if (!asked || (asked->query != Query::LocalId && asked->query != Query::GroupId)) return false;
    return !facts.local_size || (*facts.local_size)[asked->axis] != 1;
  });
  return asks_for_group || cooperates(kernel) ? TileKind::Group : TileKind::Free;
}

Function& make_item_function(Function& kernel, const LaunchFacts& facts, TileKind tiles) {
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
    if (Value* answer = answer_query(builder, *asked, facts, tiles)) {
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
