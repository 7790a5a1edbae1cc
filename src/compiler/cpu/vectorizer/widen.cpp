#include "compiler/cpu/vectorizer/widen.hpp"

#include <llvm/IR/Instructions.h>

#include "compiler/ir/remarks.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

// The instruction as the first lane would run it. That lane may be off or past the edge, while the
// others are derived from it, so it must not become poison.
Value* first_lane(LaneValues& values, Instruction& instruction, unsigned row, Value* on,
                  bool may_be_idle) {
  IRBuilderBase& builder = values.builder;
  const bool all_uniform = all_of(instruction.operands(), [&](const Value* operand) {
    return values.shape(operand).is_lane_uniform();
  });
  const auto* disjoint = dyn_cast<PossiblyDisjointInst>(&instruction);
  if (!all_uniform && disjoint != nullptr && disjoint->isDisjoint()) {
    return builder.CreateAdd(values.first(instruction.getOperand(0), row),
                             values.first(instruction.getOperand(1), row));
  }
  Instruction* copy = instruction.clone();
  for (Use& operand : copy->operands()) operand.set(values.first(operand, row));
  if (!all_uniform) copy->dropPoisonGeneratingAnnotations();
  if (copy->isIntDivRem() && may_be_idle && !isSafeToSpeculativelyExecute(&instruction)) {
    copy->setOperand(1, builder.CreateSelect(any_lane(builder, on), copy->getOperand(1),
                                             ConstantInt::get(copy->getType(), 1)));
  }
  return builder.Insert(copy);
}

void widen_row(LaneValues& values, Instruction& instruction, unsigned row, Value* on,
               bool may_be_idle) {
  const Shape shape = values.shape(&instruction);
  Value* wide = nullptr;
  if (auto* atomic = dyn_cast<AtomicRMWInst>(&instruction)) {
    wide = widen_atomic(values, *atomic, row, on);
  } else if (runs_per_item(instruction)) {
    remark(instruction, isa<CallInst>(instruction)
                            ? "lane by lane, because it is a call with effects"
                            : "lane by lane, because it is atomic or volatile");
    wide = serialize(values, instruction, row, on);
  } else if (const Walk* walk = as_walk(values, instruction)) {
    remark(instruction, "a transposition, because each work-item walks along a row of its own");
    wide = widen_walk(values, instruction, *walk, row, on);
  } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    widen_store(values, *store, row, on, may_be_idle);
  } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    Value* loaded = widen_load(values, *load, row, on, may_be_idle);
    if (shape.is_lane_uniform()) return values.set_first(load, row, loaded);
    wide = loaded;
  } else {
    if (shape.is_linear()) {
      values.set_first(&instruction, row, first_lane(values, instruction, row, on, may_be_idle));
    }
    if (shape.is_exact()) return;
    wide = widen_arithmetic(values, instruction, row, on);
    if (wide == nullptr) {
      remark(instruction, "lane by lane, because the operation has no vector form");
      wide = serialize(values, instruction, row, on);
    }
  }
  if (wide != nullptr) values.set_wide(&instruction, row, wide);
}

}  // namespace

void widen(LaneValues& values, Instruction& instruction, const Mask& mask) {
  if (const auto operation = as_sub_group_operation(instruction)) {
    return widen_sub_group(values, cast<CallInst>(instruction), *operation, mask.rows.front());
  }
  if (is_unanimous(instruction)) {
    const Mask against =
        mask.where(values.builder, values.condition(instruction.getOperand(0)), false);
    return values.set_first(&instruction, 0, values.builder.CreateNot(against.any(values.builder)));
  }
  const unsigned rows = values.rows_of(&instruction);
  for (unsigned row = 0; row < rows; ++row) {
    Value* on = rows > 1 ? mask.rows[row] : mask.merged(values.builder);
    widen_row(values, instruction, row, on, rows > 1 && !is_all_on(on));
  }
}

}  // namespace plait::compiler::cpu
