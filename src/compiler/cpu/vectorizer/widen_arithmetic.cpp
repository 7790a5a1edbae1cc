#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/cpu/vectorizer/branching.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/cpu/vectorizer/widen.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

// Processors have no vector integer division, but a double holds the quotient of 32-bit numbers
// closely enough that truncating it is exact.
// `divisor` may be a scalar, for all lanes.
Value* divide_as_doubles(IRBuilderBase& builder, unsigned opcode, Value* dividend, Value* divisor) {
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  Type* integers = dividend->getType();
  Type* reals = integers->getWithNewType(
      integers->getScalarSizeInBits() <= 16 ? builder.getFloatTy() : builder.getDoubleTy());
  const auto to_real = is_signed ? Instruction::SIToFP : Instruction::UIToFP;
  Value* ratio = builder.CreateCast(to_real, dividend, reals);
  if (divisor->getType() == integers) {
    ratio = builder.CreateFDiv(ratio, builder.CreateCast(to_real, divisor, reals));
  } else {
    // A reciprocal that is a few units too large lifts whole quotients over their rounding errors,
    // and no other to the next integer.
    Type* real = reals->getScalarType();
    Value* reciprocal =
        builder.CreateFDiv(ConstantFP::get(real, real->isFloatTy() ? 1 + 0x1p-21 : 1 + 0x1p-50),
                           builder.CreateCast(to_real, divisor, real));
    ratio = builder.CreateFMul(ratio, broadcast(builder, reciprocal, element_count(integers)));
    divisor = broadcast(builder, divisor, element_count(integers));
  }
  Value* quotient =
      builder.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI, ratio, integers);
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
  return builder.CreateSub(dividend, builder.CreateMul(quotient, divisor));
}

class Arithmetic {
 public:
  Arithmetic(LaneValues& values, Instruction& instruction, unsigned row, Value* on)
      : values_(values), builder_(values.builder), instruction_(instruction), row_(row), on_(on) {}

  Value* widen() {
    if (instruction_.isIntDivRem()) return divide();
    if (isa<BinaryOperator, UnaryOperator, CmpInst, CastInst, FreezeInst, ExtractValueInst,
            InsertValueInst>(instruction_)) {
      return same_operation();
    }
    if (isa<SelectInst>(instruction_)) return select();
    if (isa<GetElementPtrInst>(instruction_)) return address();
    if (isa<ExtractElementInst>(instruction_)) return extract();
    if (isa<InsertElementInst>(instruction_)) return insert();
    if (auto* permutation = dyn_cast<ShuffleVectorInst>(&instruction_))
      return permute(*permutation);
    if (auto* call = dyn_cast<IntrinsicInst>(&instruction_)) return intrinsic(*call);
    return nullptr;
  }

 private:
  unsigned lanes() const { return values_.lanes(); }
  Type* result_type() const { return wide_type(instruction_.getType(), lanes()); }
  Value* wide(unsigned operand) { return values_.wide(instruction_.getOperand(operand), row_); }
  bool is_lane_uniform(const Value* value) const { return values_.shape(value).is_lane_uniform(); }

  Value* same_operation() {
    Instruction* copy = instruction_.clone();
    for (Use& operand : copy->operands()) operand.set(values_.wide(operand, row_));
    copy->mutateType(result_type());
    copy->dropUnknownNonDebugMetadata();
    return builder_.Insert(copy);
  }

  Value* divide() {
    const unsigned bits = instruction_.getType()->getScalarSizeInBits();
    const bool by_constant = isa<Constant>(instruction_.getOperand(1));
    if (by_constant && isSafeToSpeculativelyExecute(&instruction_)) return same_operation();
    const unsigned opcode = instruction_.getOpcode();
    Value* dividend = wide(0);
    Value* divisor = wide(1);
    Value* common =
        !instruction_.getType()->isVectorTy() && is_lane_uniform(instruction_.getOperand(1))
            ? values_.first(instruction_.getOperand(1), row_)
            : nullptr;
    if (bits <= 32) return divide_as_doubles(builder_, opcode, dividend, common ? common : divisor);

    // Long operands, such as a global id, nearly always fit in an `int`.
    dividend = select_lanes(builder_, on_, dividend, ConstantInt::get(result_type(), 0));
    divisor = select_lanes(builder_, on_, divisor, ConstantInt::get(result_type(), 1));
    dividend = builder_.CreateFreeze(dividend);
    Value* large = builder_.CreateICmpUGT(builder_.CreateOr(dividend, divisor),
                                          ConstantInt::get(result_type(), INT32_MAX));
    return choose(
        builder_, builder_.CreateNot(builder_.CreateOrReduce(large)),
        [&] {
          Type* narrow = result_type()->getWithNewBitWidth(32);
          const bool is_rest = opcode == Instruction::SRem || opcode == Instruction::URem;
          return builder_.CreateZExt(
              divide_as_doubles(builder_, is_rest ? Instruction::SRem : Instruction::SDiv,
                                builder_.CreateTrunc(dividend, narrow),
                                common ? builder_.CreateTrunc(common, builder_.getInt32Ty())
                                       : builder_.CreateTrunc(divisor, narrow)),
              result_type());
        },
        [&] { return serialize(values_, instruction_, row_, on_); });
  }

  Value* select() {
    Value* condition = instruction_.getOperand(0);
    if (condition->getType()->isVectorTy()) return same_operation();
    if (!is_lane_uniform(condition)) return select_lanes(builder_, wide(0), wide(1), wide(2));
    return builder_.CreateSelect(values_.first(condition, row_), wide(1), wide(2));
  }

  Value* address() {
    if (instruction_.getType()->isVectorTy()) return nullptr;
    Instruction* copy = instruction_.clone();
    for (Use& operand : copy->operands()) {
      operand.set(is_lane_uniform(operand) ? values_.first(operand, row_)
                                           : values_.wide(operand, row_));
    }
    if (none_of(copy->operands(), [](const Value* it) { return it->getType()->isVectorTy(); })) {
      copy->setOperand(0, wide(0));
    }
    copy->mutateType(result_type());
    return builder_.Insert(copy);
  }

  Value* extract() {
    const unsigned count = element_count(instruction_.getOperand(0)->getType());
    const auto* index = dyn_cast<ConstantInt>(instruction_.getOperand(1));
    if (index == nullptr || index->uge(count)) return nullptr;
    return shuffle(builder_, wide(0), lanes(),
                   [&](unsigned lane) { return lane * count + index->getZExtValue(); });
  }

  // A chain of insertions that sets every element becomes one interleaving shuffle.
  Value* insert() {
    const unsigned count = element_count(instruction_.getType());
    SmallVector<Value*, 16> elements(count);
    Value* rest = &instruction_;
    for (InsertElementInst* link = nullptr; (link = dyn_cast<InsertElementInst>(rest)) != nullptr &&
                                            link->getParent() == instruction_.getParent();) {
      const auto* index = dyn_cast<ConstantInt>(link->getOperand(2));
      if (index == nullptr || index->uge(count)) break;
      Value*& element = elements[index->getZExtValue()];
      if (element == nullptr) element = values_.wide(link->getOperand(1), row_);
      rest = link->getOperand(0);
    }
    if (rest == &instruction_) return nullptr;

    SmallVector<Value*, 16> inserted;
    SmallVector<int, 16> places(count, -1);
    for (unsigned index = 0; index < count; ++index) {
      if (elements[index] == nullptr) continue;
      places[index] = static_cast<int>(inserted.size() * lanes());
      inserted.push_back(elements[index]);
    }
    Value* spread =
        shuffle(builder_, join_lanes(builder_, inserted), lanes() * count, [&](unsigned at) {
          return places[at % count] < 0 ? -1 : places[at % count] + static_cast<int>(at / count);
        });
    if (inserted.size() == count) return spread;
    SmallVector<int, 64> picks;
    for (unsigned at = 0; at < lanes() * count; ++at) {
      picks.push_back(places[at % count] < 0 ? at : at + lanes() * count);
    }
    return builder_.CreateShuffleVector(values_.wide(rest, row_), spread, picks);
  }

  Value* permute(const ShuffleVectorInst& permutation) {
    const int count = element_count(permutation.getOperand(0)->getType());
    SmallVector<int, 64> picks;
    for (int lane = 0; lane < static_cast<int>(lanes()); ++lane) {
      for (const int pick : permutation.getShuffleMask()) {
        picks.push_back(pick < 0 ? -1 : (pick / count * lanes() + lane) * count + pick % count);
      }
    }
    return builder_.CreateShuffleVector(wide(0), wide(1), picks);
  }

  Value* intrinsic(IntrinsicInst& call) {
    const Intrinsic::ID id = call.getIntrinsicID();
    if (!isTriviallyVectorizable(id) && !isa<WithOverflowInst>(call)) return nullptr;
    SmallVector<Value*, 4> arguments;
    for (Use& argument : call.args()) {
      const bool stays_scalar =
          isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo(), nullptr);
      if (stays_scalar && !is_lane_uniform(argument)) return nullptr;
      arguments.push_back(stays_scalar ? values_.first(argument, row_)
                                       : values_.wide(argument, row_));
    }
    CallInst* wide_call = builder_.CreateIntrinsic(result_type(), id, arguments);
    wide_call->copyIRFlags(&call);
    return wide_call;
  }

  LaneValues& values_;
  IRBuilderBase& builder_;
  Instruction& instruction_;
  unsigned row_;
  Value* on_;
};

}  // namespace

Value* widen_arithmetic(LaneValues& values, Instruction& instruction, unsigned row, Value* on) {
  return Arithmetic(values, instruction, row, on).widen();
}

}  // namespace plait::compiler::cpu
