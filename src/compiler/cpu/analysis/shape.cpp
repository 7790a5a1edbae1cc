#include "compiler/cpu/analysis/shape.hpp"

#include <bit>

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;
using ShapeOf = function_ref<Shape(const Value*)>;

constexpr StringLiteral stride_hint = "plait.stride";

constexpr Shape unknown{Linearity::None};
constexpr Shape likely_uniform{Linearity::Likely};

Shape add(const Shape& a, const Shape& b) {
  const auto stride = static_cast<uint64_t>(a.stride) + static_cast<uint64_t>(b.stride);
  return {std::max(a.linearity, b.linearity), static_cast<int64_t>(stride),
          std::min(a.zero_bits, b.zero_bits)};
}

Shape multiply(Shape shape, uint64_t factor) {
  shape.stride = static_cast<int64_t>(static_cast<uint64_t>(shape.stride) * factor);
  shape.zero_bits = std::min(shape.zero_bits + std::countr_zero(factor), 64U);
  // The bits that may be wrong have been shifted out.
  if (shape.linearity == Linearity::Low32 && std::countr_zero(factor) >= 32) {
    shape.linearity = Linearity::Exact;
  }
  return shape;
}

// For a value of which only the low `bits` are as linear as `shape` says.
Shape keep_low_bits(const Shape& shape, unsigned bits) {
  return shape.at_best(bits >= 32 ? Linearity::Low32 : Linearity::Likely);
}

// The rules for an integer or pointer instruction of which some operand is not lane-uniform.
class LinearRules {
 public:
  LinearRules(const Instruction& instruction, unsigned lanes, ShapeOf shape_of)
      : instruction_(instruction), lanes_(lanes), shape_of_(shape_of) {}

  Shape derive() const {
    switch (instruction_.getOpcode()) {
      case Instruction::Add:
        return add(operand(0), operand(1));
      case Instruction::Sub:
        return add(operand(0), multiply(operand(1), -1));
      case Instruction::Mul:
        return constant() ? multiply(operand(0), constant()->getSExtValue()) : unknown;
      case Instruction::Shl:
        return shift() ? multiply(operand(0), uint64_t{1} << *shift()) : unknown;
      case Instruction::LShr:
      case Instruction::AShr:
        return shift_right();
      case Instruction::And:
        return bitwise_and();
      case Instruction::Or:
        if (cast<PossiblyDisjointInst>(instruction_).isDisjoint()) {
          return add(operand(0), operand(1));
        }
        [[fallthrough]];
      case Instruction::Xor:
        return flip_bits();
      case Instruction::UDiv:
      case Instruction::SDiv:
        return divides_by_many() ? likely_uniform : unknown;
      case Instruction::URem:
      case Instruction::SRem:
        return divides_by_many() ? operand(0).at_best(Linearity::Likely) : unknown;
      case Instruction::ZExt:
      case Instruction::SExt:
        return keep_low_bits(operand(0), bits_of(instruction_.getOperand(0)));
      case Instruction::Trunc:
      case Instruction::Freeze:
      case Instruction::AddrSpaceCast:
      case Instruction::PtrToInt:
        return operand(0);
      case Instruction::GetElementPtr:
        return address();
      case Instruction::ICmp:
        return compare();
      case Instruction::Select:
        return operand(1)
            .merge(operand(2))
            .at_best(operand(0).is_lane_uniform() ? Linearity::Exact : Linearity::Likely);
      default:
        if (!isa<MinMaxIntrinsic>(instruction_)) return unknown;
        return operand(0).merge(operand(1)).at_best(Linearity::Likely);
    }
  }

 private:
  const DataLayout& layout() const { return instruction_.getDataLayout(); }
  unsigned bits_of(const Value* value) const {
    return layout().getTypeSizeInBits(value->getType());
  }

  Shape shape(const Value* value) const {
    Shape result = shape_of_(value);
    if (result.is_lane_uniform() && value->getType()->isIntegerTy()) {
      result.zero_bits = computeKnownBits(value, layout()).countMinTrailingZeros();
    }
    return result;
  }
  Shape operand(unsigned index) const { return shape(instruction_.getOperand(index)); }

  const ConstantInt* constant() const { return dyn_cast<ConstantInt>(instruction_.getOperand(1)); }
  std::optional<unsigned> shift() const {
    if (!constant() || constant()->uge(bits_of(&instruction_))) return std::nullopt;
    return constant()->getZExtValue();
  }

  // The count of low bits in which the lanes differ, if all agree in the bits above them.
  std::optional<unsigned> lane_bits(const Shape& shape) const {
    if (!shape.is_exact() || shape.stride <= 0 || shape.stride > 1024) return std::nullopt;
    const unsigned bits = std::bit_width(static_cast<uint64_t>(shape.stride) * (lanes_ - 1));
    return lanes_ > 1 && bits <= shape.zero_bits ? std::optional(bits) : std::nullopt;
  }

  // Whether most vectors of this shape fit between two multiples of `period`.
  bool fits_in(const Shape& shape, uint64_t period) const {
    return shape.linearity != Linearity::None && shape.stride >= 0 &&
           static_cast<uint64_t>(shape.stride) <= period / lanes_;
  }

  bool divides_by_many() const {
    return operand(1).is_lane_uniform() &&
           fits_in(operand(0), constant() ? constant()->getZExtValue() : lanes_);
  }

  Shape shift_right() const {
    Shape value = operand(0);
    if (!shift()) return divides_by_many() ? likely_uniform : unknown;
    if (const auto bits = lane_bits(value); bits && *bits <= *shift()) return {};
    if (static_cast<unsigned>(std::countr_zero(static_cast<uint64_t>(value.stride))) < *shift()) {
      return fits_in(value, uint64_t{1} << *shift()) ? likely_uniform : unknown;
    }
    value.stride >>= *shift();
    return keep_low_bits(value, value.is_exact() ? bits_of(&instruction_) - *shift() : 0);
  }

  Shape bitwise_and() const {
    Shape value = operand(0);
    if (!constant()) {
      // The uniform operand is most likely a power of two less one.
      const Shape other = operand(1);
      if (!value.is_lane_uniform() && !other.is_lane_uniform()) return unknown;
      return value.merge(other).at_best(Linearity::Likely);
    }
    const uint64_t mask = constant()->getZExtValue();
    // LLVM clears the bits of a mask that are zero anyway, as in `(uint)(4 * id)`.
    const unsigned idle =
        computeKnownBits(instruction_.getOperand(0), layout()).countMinTrailingZeros();
    const unsigned ones = std::countr_one(mask | maskTrailingOnes<uint64_t>(idle));
    const unsigned zeros = std::countr_zero(mask);
    if (const auto bits = lane_bits(value)) {
      if (zeros >= *bits) return {};
      if (ones >= *bits) return value;
    }
    if (ones >= 32) return keep_low_bits(value, ones);
    if (fits_in(value, uint64_t{1} << ones)) return value.at_best(Linearity::Likely);
    return zeros < 64 && fits_in(value, uint64_t{1} << zeros) ? likely_uniform : unknown;
  }

  Shape flip_bits() const {
    if (instruction_.getOpcode() == Instruction::Xor && constant() && constant()->isMinusOne()) {
      Shape negated = multiply(operand(0), -1);
      negated.zero_bits = 0;
      return negated;
    }
    const bool swapped = operand(0).is_lane_uniform();
    Shape value = operand(swapped ? 1 : 0);
    const Shape other = operand(swapped ? 0 : 1);
    if (!other.is_lane_uniform()) return unknown;
    if (const auto bits = lane_bits(value); bits && *bits <= other.zero_bits) {
      value.zero_bits = std::min(value.zero_bits, other.zero_bits);
      return value;
    }
    return constant() ? unknown : value.at_best(Linearity::Likely);
  }

  Shape address() const {
    SmallMapVector<Value*, APInt, 4> terms;
    APInt offset(64, 0);
    if (!cast<GEPOperator>(instruction_).collectOffset(layout(), 64, terms, offset)) return unknown;
    Shape sum = operand(0);
    for (const auto& [index, scale] : terms) {
      Shape term = shape(index);
      if (term.is_lane_uniform()) continue;
      if (bits_of(index) < 64) term = keep_low_bits(term, bits_of(index));
      sum = add(sum, multiply(term, scale.getSExtValue()));
    }
    sum.zero_bits = 0;
    return sum;
  }

  // `id < 32` is the same in all lanes of an aligned vector.
  Shape compare() const {
    const auto& comparison = cast<ICmpInst>(instruction_);
    const auto bits = lane_bits(operand(0));
    const Shape bound = operand(1);
    if (!bits || !bound.is_lane_uniform() || comparison.isEquality()) return unknown;
    if (*bits >= bits_of(comparison.getOperand(0))) return unknown;
    const CmpInst::Predicate predicate = comparison.getPredicate();
    if (ICmpInst::isLT(predicate) || ICmpInst::isGE(predicate)) {
      return bound.zero_bits >= *bits ? Shape{} : unknown;
    }
    return constant() && constant()->getValue().countr_one() >= *bits ? Shape{} : unknown;
  }

  const Instruction& instruction_;
  unsigned lanes_;
  ShapeOf shape_of_;
};

bool has_linear_type(const Value* value) {
  const Type* type = value->getType();
  return type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

// Leaves one way to spell each shape, so that a fixed point can be recognized.
Shape normalize(Shape shape, const Instruction& instruction) {
  const unsigned bits = instruction.getDataLayout().getTypeSizeInBits(instruction.getType());
  shape.stride = SignExtend64(shape.stride, bits);
  if (shape.linearity == Linearity::Low32 && bits <= 32) shape.linearity = Linearity::Exact;
  if (shape.linearity == Linearity::Low32 && shape.stride == 0) return likely_uniform;
  if (shape.linearity == Linearity::None || (bits == 1 && !shape.is_lane_uniform())) return unknown;
  if (!shape.is_exact() || shape.stride == 0) shape.zero_bits = 0;
  return shape;
}

}  // namespace

Shape Shape::at_best(Linearity limit) const {
  if (limit == Linearity::None) return varying(by_row);
  return limit <= linearity ? *this : Shape{limit, stride, 0, by_row};
}

Shape Shape::merge(const Shape& other) const {
  const bool rows = by_row || other.by_row;
  const Linearity weaker = std::max(linearity, other.linearity);
  if (weaker == Linearity::None) return varying(rows);
  if (stride == other.stride) return {weaker, stride, std::min(zero_bits, other.zero_bits), rows};
  // Where an index meets a uniform value, that one is usually the rare case at a border.
  if (stride == 0 || other.stride == 0) return {Linearity::Likely, stride + other.stride, 0, rows};
  return varying(rows);
}

bool runs_per_item(const Instruction& instruction) {
  if (isa<FenceInst>(instruction) || as_sub_group_operation(instruction) ||
      is_unanimous(instruction)) {
    return false;
  }
  return instruction.isAtomic() || instruction.isVolatile() ||
         (isa<CallInst>(instruction) && instruction.mayHaveSideEffects());
}

Shape derive_shape(const Instruction& instruction, unsigned lanes, ShapeOf shape_of) {
  if (const auto operation = as_sub_group_operation(instruction)) {
    const bool permutes = operation == SubGroupOperation::Shuffle &&
                          !shape_of(instruction.getOperand(1)).is_lane_uniform();
    return permutes ? Shape::varying(true) : Shape{.by_row = true};
  }
  if (is_unanimous(instruction)) return {};
  if (isa<AllocaInst>(instruction) || runs_per_item(instruction)) return Shape::varying(true);
  bool by_row = false;
  bool uniform = true;
  bool usually_uniform = true;
  bool linear_types = has_linear_type(&instruction);
  for (const Value* operand : instruction.operands()) {
    const Shape shape = shape_of(operand);
    by_row |= shape.by_row;
    uniform &= shape.is_lane_uniform();
    usually_uniform &= shape.stride == 0 && shape.linearity != Linearity::None;
    linear_types &= has_linear_type(operand);
  }

  Shape result = unknown;
  if (uniform) {
    result = {};
  } else if (const MDNode* hint = instruction.getMetadata(stride_hint)) {
    result = {Linearity::Likely,
              mdconst::extract<ConstantInt>(hint->getOperand(0))->getSExtValue()};
  } else if (usually_uniform) {
    result = likely_uniform;
  } else if (linear_types) {
    result = normalize(LinearRules(instruction, lanes, shape_of).derive(), instruction);
  }
  result.by_row = by_row;
  return result;
}

void hint_stride(Instruction& load, int64_t stride) {
  LLVMContext& context = load.getContext();
  Constant* value = ConstantInt::getSigned(Type::getInt64Ty(context), stride);
  load.setMetadata(stride_hint, MDNode::get(context, ConstantAsMetadata::get(value)));
}

}  // namespace plait::compiler::cpu
