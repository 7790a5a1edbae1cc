#include "compiler/cpu/vectorizer/addresses.hpp"

#include <llvm/IR/Operator.h>

#include "compiler/cpu/vectorizer/wide_types.hpp"

namespace plait::compiler::cpu {

using namespace llvm;

AccessPlan plan_access(const Instruction& access, Shape pointer, bool small) {
  if (pointer.is_lane_uniform()) return {AccessPattern::Uniform};
  if (pointer.linearity == Linearity::None) return {};
  const bool needs_check = !pointer.is_exact() && !(small && pointer.is_linear());
  const bool is_load = isa<LoadInst>(access);
  if (pointer.stride == 0) return is_load ? AccessPlan{AccessPattern::Uniform, true} : AccessPlan{};

  // Beyond this many elements for each one used, moving the gaps costs more than it saves.
  constexpr int64_t sparsest = 4;
  Type* type = getLoadStoreType(&access);
  const int64_t element = access.getDataLayout().getTypeStoreSize(type->getScalarType());
  const int64_t size = element * element_count(type);
  const bool is_dense = pointer.stride >= -size * sparsest && pointer.stride <= size * sparsest;
  if (!is_dense || pointer.stride % element != 0 || (!is_load && std::abs(pointer.stride) < size)) {
    return {};
  }
  return {AccessPattern::Strided, needs_check, pointer.stride};
}

Addresses::Addresses(LaneValues& values, Value* pointer, unsigned row, Value* on)
    : values_(values), builder_(values.builder), pointer_(pointer), row_(row), on_(on) {
  Value* base = pointer;
  while (isa<GetElementPtrInst>(base)) base = cast<GetElementPtrInst>(base)->getPointerOperand();
  if (values.small && values.shape(base).is_lane_uniform()) root_ = base;
}

Value* Addresses::offset_from_root(bool of_all_lanes) {
  SmallMapVector<Value*, APInt, 4> terms;
  APInt constant(64, 0);
  for (Value* step = pointer_; step != root_; step = cast<GEPOperator>(step)->getPointerOperand()) {
    cast<GEPOperator>(step)->collectOffset(builder_.GetInsertBlock()->getDataLayout(), 64, terms,
                                           constant);
  }
  Value* uniform_part = builder_.getInt(constant.trunc(32));
  SmallVector<Value*, 2> wide_parts;
  for (const auto& [index, scale] : terms) {
    const bool is_wide = of_all_lanes && !values_.shape(index).is_lane_uniform();
    Value* term = is_wide ? values_.wide(index, row_) : values_.first(index, row_);
    term = builder_.CreateSExtOrTrunc(term, term->getType()->getWithNewBitWidth(32));
    term = builder_.CreateMul(term, ConstantInt::get(term->getType(), scale.trunc(32)));
    if (is_wide) {
      wide_parts.push_back(term);
    } else {
      uniform_part = builder_.CreateAdd(uniform_part, term);
    }
  }
  Value* sum = of_all_lanes ? broadcast(builder_, uniform_part, values_.lanes()) : uniform_part;
  for (Value* part : wide_parts) sum = builder_.CreateAdd(part, sum);
  return sum;
}

Value* Addresses::at_offset(Value* offset) {
  return builder_.CreatePtrAdd(
      values_.first(root_, row_),
      builder_.CreateSExt(offset, offset->getType()->getWithNewBitWidth(64)));
}

Value* Addresses::first() {
  const Shape shape = values_.shape(pointer_);
  if (shape.is_exact() || is_all_on(on_)) return values_.first(pointer_, row_);
  // The first lane may be off and have wrapped, as in `if (i > 0) x = in[i - 1]`.
  return root_ != nullptr ? at_offset(offset_from_root(false)) : guess(shape.stride).first;
}

Addresses::Guess Addresses::guess(int64_t stride) {
  const unsigned lanes = values_.lanes();
  Value* starts = nullptr;
  if (root_ != nullptr) {
    starts = builder_.CreateSub(offset_from_root(true),
                                lane_steps(builder_.getInt32Ty(), lanes, stride));
  } else {
    starts = builder_.CreatePtrAdd(all(), lane_steps(builder_.getInt64Ty(), lanes, -stride));
  }
  starts = builder_.CreateFreeze(starts);
  Value* start = builder_.CreateExtractElement(starts, first_lane_on(builder_, on_));
  Value* strays =
      builder_.CreateAnd(builder_.CreateICmpNE(starts, broadcast(builder_, start, lanes)), on_);
  return {root_ != nullptr ? at_offset(start) : start,
          builder_.CreateIsNull(lane_bits(builder_, strays))};
}

Value* Addresses::all() {
  return root_ != nullptr ? at_offset(offset_from_root(true)) : values_.wide(pointer_, row_);
}

void Addresses::for_each(function_ref<void(Value*)> visit) {
  const Shape shape = values_.shape(pointer_);
  if (is_all_on(on_) && (shape.is_exact() || (values_.small && shape.is_linear()))) {
    Value* start = first();
    for (uint64_t lane = 0; lane < values_.lanes(); ++lane) {
      visit(builder_.CreatePtrAdd(start, builder_.getInt64(lane * shape.stride)));
    }
    return;
  }
  const bool by_offset = root_ != nullptr;
  Value* vector = repeat_last_on(builder_, by_offset ? offset_from_root(true) : all(), on_);
  // A load fetches a lane sooner than a shuffle and a move do. It is volatile so that it stays one.
  AllocaInst* table = make_variable(builder_, vector->getType());
  builder_.CreateAlignedStore(vector, table, table->getAlign());
  Type* entry = vector->getType()->getScalarType();
  for (unsigned lane = 0; lane < values_.lanes(); ++lane) {
    Value* value =
        builder_.CreateLoad(entry, builder_.CreateConstGEP1_32(entry, table, lane), true);
    visit(by_offset ? at_offset(value) : value);
  }
}

}  // namespace plait::compiler::cpu
