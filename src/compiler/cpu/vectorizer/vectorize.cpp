#include "compiler/cpu/vectorizer/vectorize.hpp"

#include <llvm/IR/InstIterator.h>

#include "compiler/cpu/vectorizer/addresses.hpp"
#include "compiler/cpu/vectorizer/linearizer.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/ir/remarks.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

bool can_widen(const Instruction& instruction) {
  if (isa<AllocaInst, SwitchInst>(instruction)) return false;
  if (!isa<CallInst>(instruction)) return true;
  const auto is_plain = [](const Type* type) { return !type->isAggregateType(); };
  const Type* result = instruction.getType();
  return all_of(instruction.operands(), [&](const Value* it) { return is_plain(it->getType()); }) &&
         (is_plain(result) || (result->isStructTy() && all_of(result->subtypes(), is_plain)));
}

// Whether what keeps a work-item in the loop depends on an atomic or volatile read in it.
bool may_spin(const Loop& loop) {
  SmallSetVector<const Instruction*, 16> causes;
  for (const BasicBlock* block : loop.blocks()) {
    if (loop.isLoopExiting(block)) causes.insert(block->getTerminator());
  }
  for (size_t index = 0; index < causes.size(); ++index) {
    const Instruction* cause = causes[index];
    if (cause->isAtomic() || cause->isVolatile()) return true;
    for (const Value* operand : cause->operands()) {
      const auto* source = dyn_cast<Instruction>(operand);
      if (source != nullptr && loop.contains(source)) causes.insert(source);
    }
    // Any branch of the loop may have chosen the value of a phi in its midst.
    if (isa<PHINode>(cause) && cause->getParent() != loop.getHeader()) {
      for (const BasicBlock* block : loop.blocks()) causes.insert(block->getTerminator());
    }
  }
  return false;
}

// Whether an instruction for each lane of each scattered access would swamp the rest.
bool scatters_much(const Divergence& shapes, bool small) {
  constexpr size_t limit = 1024;
  const size_t accesses =
      count_if(instructions(shapes.flow().function()), [&](const Instruction& it) {
        const Value* pointer = getLoadStorePointerOperand(&it);
        return pointer != nullptr &&
               plan_access(it, shapes.shape(pointer), small).pattern == AccessPattern::Scattered;
      });
  return accesses * shapes.width().items() > limit;
}

void explain_masks(const Divergence& shapes) {
  for (const BasicBlock* block : shapes.flow().blocks()) {
    if (!shapes.branch_diverges(block)) continue;
    const Loop* loop = shapes.flow().loop_of(block);
    const auto* condition = dyn_cast<Instruction>(block->getTerminator()->getOperand(0));
    remark(condition != nullptr && condition->getDebugLoc() ? *condition : *block->getTerminator(),
           loop != nullptr && loop->isLoopExiting(block)
               ? "a mask, because work-items may leave the loop in different turns"
               : "a mask, because work-items may take different ways");
  }
}

void bind_arguments(LaneValues& values, Function& region, Function& vector, AxisOrder axes) {
  IRBuilderBase& builder = values.builder;
  const Argument* row_position = item_argument(region, ItemArgument::Position, axes.rows);
  Value* slot_pitch = vector.getArg(item_argument(region, ItemArgument::SlotPitch)->getArgNo());
  for (Argument& argument : region.args()) {
    Value* value = vector.getArg(argument.getArgNo());
    values.set_first(&argument, 0, value);
    for (unsigned row = 1; row < values.rows_of(&argument); ++row) {
      value =
          builder.CreateAdd(value, &argument == row_position ? builder.getInt64(1) : slot_pitch);
      values.set_first(&argument, row, value);
    }
  }
}

}  // namespace

bool can_vectorize(const ControlFlow& region) {
  return region.always_returns() && all_of(instructions(region.function()), can_widen);
}

bool may_wait_for_others(const ControlFlow& region) {
  return any_of(region.loops().getLoopsInPreorder(),
                [](const Loop* loop) { return may_spin(*loop); });
}

Function& vectorize(const ControlFlow& region, Width width, Coverage coverage,
                    const VectorSettings& settings) {
  Function& scalar = region.function();
  IRBuilder<> builder(scalar.getContext());
  SmallVector<Type*> types(scalar.getFunctionType()->params());
  if (coverage == Coverage::Partial) types.push_back(builder.getInt32Ty());
  Function& vector = *Function::Create(
      FunctionType::get(builder.getInt1Ty(), types, false), GlobalValue::ExternalLinkage,
      scalar.getName() + (coverage == Coverage::Partial ? ".partial" : ".whole"),
      scalar.getParent());
  builder.SetInsertPoint(BasicBlock::Create(scalar.getContext(), "entry", &vector));

  const Divergence divergence(region, width, vector_argument_shapes(scalar, settings.axes, width));
  explain_masks(divergence);
  LaneValues values(builder, divergence, settings.unit, settings.small);
  values.favors_size = coverage == Coverage::Partial || scatters_much(divergence, settings.small);
  values.prefetches = settings.prefetches;
  values.walks = &settings.walks;
  bind_arguments(values, scalar, vector, settings.axes);
  Mask mask = Mask::full(scalar.getContext(), width);
  if (coverage == Coverage::Partial) {
    Value* count = broadcast(builder, vector.getArg(scalar.arg_size()), width.lanes);
    fill(mask.rows, builder.CreateICmpSLT(lane_steps(builder.getInt32Ty(), width.lanes, 1), count));
  }
  Linearizer(values, coverage == Coverage::WholeOrDecline).emit(mask);
  return vector;
}

}  // namespace plait::compiler::cpu
