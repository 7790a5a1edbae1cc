#include "compiler/cpu/vectorizer/agreement.hpp"

#include <llvm/IR/PatternMatch.h>

namespace plait::compiler::cpu {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

// The operands of `&&` or `||`.
struct Junction {
  Value* left = nullptr;
  Value* right = nullptr;
  bool is_and = false;
};

std::optional<Junction> as_junction(Value* condition) {
  Junction found;
  found.is_and = match(condition, m_LogicalAnd(m_Value(found.left), m_Value(found.right)));
  const bool matches =
      found.is_and || match(condition, m_LogicalOr(m_Value(found.left), m_Value(found.right)));
  return matches ? std::optional(found) : std::nullopt;
}

// With the operand that differs between lanes on the left.
struct Comparison {
  CmpInst::Predicate predicate;
  Value* linear;
  Value* bound;
};

Comparison ordered(const LaneValues& values, const ICmpInst& comparison) {
  Value* left = comparison.getOperand(0);
  Value* right = comparison.getOperand(1);
  if (values.shape(right).is_lane_uniform()) return {comparison.getPredicate(), left, right};
  return {comparison.getSwappedPredicate(), right, left};
}

bool is_settled(const LaneValues& values, Value* condition, unsigned depth) {
  constexpr int64_t longest_stride = 1 << 16;
  if (values.shape(condition).is_lane_uniform()) return true;
  if (const std::optional<Junction> parts = as_junction(condition)) {
    return depth != 0 && is_settled(values, parts->left, depth - 1) &&
           is_settled(values, parts->right, depth - 1);
  }
  const auto* instruction = dyn_cast<ICmpInst>(condition);
  if (instruction == nullptr) return false;
  const Comparison comparison = ordered(values, *instruction);
  const Shape shape = values.shape(comparison.linear);
  const Type* type = comparison.linear->getType();
  return (type->isIntegerTy(32) || type->isIntegerTy(64)) &&
         values.shape(comparison.bound).is_lane_uniform() && shape.is_exact() &&
         shape.stride > -longest_stride && shape.stride < longest_stride;
}

Value* holds_in_row(LaneValues& values, Value* condition, bool side, unsigned row) {
  IRBuilderBase& builder = values.builder;
  // A part may be poison where another decides the whole.
  const auto first = [&](Value* value) { return builder.CreateFreeze(values.first(value, row)); };
  if (values.shape(condition).is_lane_uniform()) {
    return side ? first(condition) : builder.CreateNot(first(condition));
  }
  if (const std::optional<Junction> parts = as_junction(condition)) {
    Value* left = holds_in_row(values, parts->left, side, row);
    Value* right = holds_in_row(values, parts->right, side, row);
    return parts->is_and == side ? builder.CreateAnd(left, right) : builder.CreateOr(left, right);
  }
  const Comparison comparison = ordered(values, *cast<ICmpInst>(condition));
  const auto predicate =
      side ? comparison.predicate : CmpInst::getInversePredicate(comparison.predicate);
  if (predicate == CmpInst::ICMP_EQ) return builder.getFalse();
  const int64_t stride = values.shape(comparison.linear).stride;
  Value* span =
      ConstantInt::get(comparison.linear->getType(), std::abs(stride) * (values.lanes() - 1));
  Value* least = first(comparison.linear);
  if (stride < 0) least = builder.CreateSub(least, span);
  Value* bound = first(comparison.bound);
  if (predicate == CmpInst::ICMP_NE)
    return builder.CreateICmpUGT(builder.CreateSub(bound, least), span);
  Value* most = builder.CreateAdd(least, span);
  Value* is_in_order = builder.CreateICmp(
      CmpInst::isSigned(predicate) ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE, least, most);
  const bool is_below = ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
  return builder.CreateAnd(is_in_order,
                           builder.CreateICmp(predicate, is_below ? most : least, bound));
}

}  // namespace

bool is_settled_by_ends(const LaneValues& values, Value* condition) {
  constexpr unsigned deepest = 6;
  return is_settled(values, condition, deepest);
}

Value* holds_in_all_lanes(LaneValues& values, Value* condition, bool side) {
  SmallVector<Value*, 4> rows;
  while (rows.size() < values.rows_of(condition))
    rows.push_back(holds_in_row(values, condition, side, rows.size()));
  return values.builder.CreateAnd(rows);
}

}  // namespace plait::compiler::cpu
