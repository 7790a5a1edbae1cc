#include "compiler/cpu/vectorizer/mask.hpp"

#include <llvm/IR/PatternMatch.h>

#include "compiler/cpu/vectorizer/wide_types.hpp"

namespace plait::compiler::cpu {

using namespace llvm;

Mask Mask::full(LLVMContext& context, Width width) {
  Value* on = ConstantInt::getTrue(FixedVectorType::get(Type::getInt1Ty(context), width.lanes));
  return {SmallVector<Value*, 4>(width.rows, on), true};
}

bool Mask::is_full() const {
  return all_of(rows, is_all_on);
}

Value* Mask::merged(IRBuilderBase& builder) const {
  return all_equal(rows) ? rows.front() : builder.CreateOr(rows);
}

Value* Mask::any(IRBuilderBase& builder) const {
  return has_any ? builder.getTrue() : any_lane(builder, merged(builder));
}

Value* Mask::all(IRBuilderBase& builder) const {
  Value* bits = lane_bits(builder, builder.CreateAnd(rows));
  return builder.CreateICmpEQ(bits, Constant::getAllOnesValue(bits->getType()));
}

Mask Mask::where(IRBuilderBase& builder, const Mask& condition, bool is_true) const {
  Mask result;
  for (const auto [lanes, holds] : zip(rows, condition.rows)) {
    Value* wanted = is_true ? holds : builder.CreateNot(holds);
    result.rows.push_back(is_all_on(lanes) ? wanted : builder.CreateLogicalAnd(lanes, wanted));
  }
  return result;
}

Mask Mask::unite(IRBuilderBase& builder, const Mask& other) const {
  Mask result{.has_any = has_any || other.has_any};
  for (const auto [ours, theirs] : zip(rows, other.rows)) {
    result.rows.push_back(builder.CreateOr(ours, theirs));
  }
  return result;
}

bool is_all_on(const Value* lanes) {
  return PatternMatch::match(lanes, PatternMatch::m_AllOnes());
}

Value* lane_bits(IRBuilderBase& builder, Value* lanes) {
  return builder.CreateBitCast(lanes, builder.getIntNTy(element_count(lanes->getType())));
}

Value* any_lane(IRBuilderBase& builder, Value* lanes) {
  return is_all_on(lanes) ? builder.getTrue() : builder.CreateIsNotNull(lane_bits(builder, lanes));
}

namespace {

Value* count_off(IRBuilderBase& builder, Value* lanes, Intrinsic::ID from_which_end) {
  if (is_all_on(lanes)) return builder.getInt32(0);
  Value* off =
      builder.CreateBinaryIntrinsic(from_which_end, lane_bits(builder, lanes), builder.getFalse());
  return builder.CreateAnd(builder.CreateZExtOrTrunc(off, builder.getInt32Ty()),
                           element_count(lanes->getType()) - 1);
}

}  // namespace

Value* first_lane_on(IRBuilderBase& builder, Value* lanes) {
  return count_off(builder, lanes, Intrinsic::cttz);
}

Value* last_lane_on(IRBuilderBase& builder, Value* lanes) {
  return builder.CreateSub(builder.getInt32(element_count(lanes->getType()) - 1),
                           count_off(builder, lanes, Intrinsic::ctlz));
}

Value* repeat_last_on(IRBuilderBase& builder, Value* wide, Value* lanes) {
  if (is_all_on(lanes)) return wide;
  const unsigned count = element_count(lanes->getType());
  const unsigned each = element_count(wide->getType()) / count;
  Type* type = wide->getType()->getScalarType();
  if (each > 1) type = FixedVectorType::get(type, each);
  Value* last = extract_lane(builder, wide, type, last_lane_on(builder, lanes));
  return select_lanes(builder, lanes, wide, broadcast(builder, last, count));
}

}  // namespace plait::compiler::cpu
