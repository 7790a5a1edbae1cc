#include "compiler/passes/settle_arithmetic.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

namespace pattern = llvm::PatternMatch;
using llvm::Instruction;
using llvm::Value;

// OpenCL's bounds for float, in units in the last place.
constexpr float division_error = 2.5F;
constexpr float square_root_error = 3;

void guard_division(llvm::BinaryOperator& division) {
  Value* divisor = division.getOperand(1);
  const llvm::APInt* known = nullptr;
  if (pattern::match(divisor, pattern::m_APInt(known)) && known->isStrictlyPositive()) return;

  llvm::IRBuilder<> builder(&division);
  llvm::Type* type = division.getType();
  Value* one = llvm::ConstantInt::get(type, 1);
  const unsigned opcode = division.getOpcode();
  if (opcode == Instruction::UDiv || opcode == Instruction::URem) {
    division.setOperand(1, builder.CreateBinaryIntrinsic(llvm::Intrinsic::umax, divisor, one));
    return;
  }
  Value* zero_or_minus_one = builder.CreateICmpULE(builder.CreateAdd(divisor, one), one);
  Value* result = builder.CreateBinOp(division.getOpcode(), division.getOperand(0),
                                      builder.CreateSelect(zero_or_minus_one, one, divisor));
  if (opcode == Instruction::SDiv) {
    Value* negates = builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type));
    result = builder.CreateSelect(negates, builder.CreateNeg(division.getOperand(0)), result);
  }
  replace_and_erase(division, result);
}

// NVPTX's intrinsics take scalars only.
Value* call_per_lane(llvm::IRBuilderBase& builder, llvm::Intrinsic::ID intrinsic,
                     llvm::ArrayRef<Value*> operands) {
  auto* type = llvm::dyn_cast<llvm::FixedVectorType>(operands[0]->getType());
  if (type == nullptr) return builder.CreateIntrinsic(intrinsic, {}, operands);
  Value* result = llvm::PoisonValue::get(type);
  for (unsigned lane = 0; lane < type->getNumElements(); ++lane) {
    llvm::SmallVector<Value*, 2> scalars;
    for (Value* operand : operands) scalars.push_back(builder.CreateExtractElement(operand, lane));
    result = builder.CreateInsertElement(result, call_per_lane(builder, intrinsic, scalars), lane);
  }
  return result;
}

bool is_float(const Value& value) {
  return value.getType()->getScalarType()->isFloatTy();
}

bool tolerates(const Instruction& operation, float error) {
  return is_float(operation) &&
         llvm::cast<llvm::FPMathOperator>(operation).getFPAccuracy() >= error;
}

bool has_normal_reciprocal(Value* value) {
  const llvm::APFloat* known = nullptr;
  return pattern::match(value, pattern::m_APFloat(known)) && known->isNormal() &&
         (llvm::APFloat::getOne(known->getSemantics()) / *known).isNormal();
}

// A CPU has no fused operation on halves, and would call a library to get one exactly.
bool can_fuse(const Instruction& sum, const TargetTraits& traits) {
  return traits.has_fma && (traits.is_nvptx || !sum.getType()->getScalarType()->isHalfTy());
}

// Each of these returns the replacement, or null.

Value* settle_division(llvm::IRBuilderBase& builder, Instruction& division,
                       const TargetTraits& traits) {
  Value* dividend = division.getOperand(0);
  Value* divisor = division.getOperand(1);
  const bool approximates = traits.is_nvptx && tolerates(division, division_error);
  if (traits.is_nvptx && is_float(division) && division.hasAllowReciprocal() &&
      !llvm::isa<llvm::Constant>(divisor)) {
    return builder.CreateFMul(
        dividend, call_per_lane(builder, llvm::Intrinsic::nvvm_rcp_approx_ftz_f, {divisor}));
  }
  // A reciprocal can leave a loop, and one work-item can compute it for all.
  if (division.hasAllowReciprocal() || (approximates && has_normal_reciprocal(divisor))) {
    Value* one = llvm::ConstantFP::get(division.getType(), 1);
    return builder.CreateFMul(dividend, builder.CreateFDiv(one, divisor));
  }
  if (!approximates) return nullptr;
  // Vulkan asks nothing of denormals, or of a divisor beyond 2^126.
  return call_per_lane(builder,
                       division.hasApproxFunc() ? llvm::Intrinsic::nvvm_div_approx_ftz_f
                                                : llvm::Intrinsic::nvvm_div_full,
                       {dividend, divisor});
}

Value* settle_intrinsic(llvm::IRBuilderBase& builder, llvm::IntrinsicInst& call,
                        const TargetTraits& traits) {
  Value* first = call.arg_empty() ? nullptr : call.getArgOperand(0);
  if (call.getIntrinsicID() == llvm::Intrinsic::fmuladd) {
    Value* second = call.getArgOperand(1);
    Value* addend = call.getArgOperand(2);
    return can_fuse(call, traits) ? builder.CreateFMA(first, second, addend)
                                  : builder.CreateFAdd(builder.CreateFMul(first, second), addend);
  }
  if (call.getIntrinsicID() == llvm::Intrinsic::sqrt && traits.is_nvptx &&
      tolerates(call, square_root_error)) {
    return call_per_lane(builder, llvm::Intrinsic::nvvm_sqrt_approx_f, {first});
  }
  return nullptr;
}

Value* fuse_sum(llvm::IRBuilderBase& builder, Instruction& sum) {
  const auto negate_if = [&](bool condition, Value* value) {
    return condition ? builder.CreateFNeg(value) : value;
  };
  const bool subtracts = sum.getOpcode() == Instruction::FSub;
  for (const unsigned side : {0, 1}) {
    const auto* product = llvm::dyn_cast<Instruction>(sum.getOperand(side));
    if (product == nullptr || product->getOpcode() != Instruction::FMul ||
        !product->hasAllowContract()) {
      continue;
    }
    Value* factor = negate_if(subtracts && side == 1, product->getOperand(0));
    Value* addend = negate_if(subtracts && side == 0, sum.getOperand(1 - side));
    return builder.CreateFMA(factor, product->getOperand(1), addend);
  }
  return nullptr;
}

Value* settle(Instruction& operation, const TargetTraits& traits) {
  llvm::IRBuilder<> builder(&operation);
  builder.setFastMathFlags(operation.getFastMathFlags());
  switch (operation.getOpcode()) {
    case Instruction::FDiv:
      return settle_division(builder, operation, traits);
    case Instruction::FAdd:
    case Instruction::FSub:
      return operation.hasAllowContract() && can_fuse(operation, traits)
                 ? fuse_sum(builder, operation)
                 : nullptr;
    default:
      auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&operation);
      return call != nullptr ? settle_intrinsic(builder, *call, traits) : nullptr;
  }
}

}  // namespace

void make_division_total(llvm::Module& module) {
  for (Instruction* instruction : instructions_of(module)) {
    // This is what a front end leaves of a division of two literals that has no result.
    for (llvm::Use& operand : instruction->operands()) {
      if (llvm::isa<llvm::PoisonValue>(operand) && operand->getType()->isIntegerTy()) {
        operand = llvm::Constant::getNullValue(operand->getType());
      }
    }
    if (instruction->isIntDivRem()) guard_division(llvm::cast<llvm::BinaryOperator>(*instruction));
  }
}

bool allows_reassociation(llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](const Instruction& instruction) {
    return llvm::isa<llvm::FPMathOperator>(instruction) && instruction.hasAllowReassoc();
  });
}

void settle_floating_point(llvm::Function& kernel, const TargetTraits& traits) {
  for (Instruction* operation : instructions_of(kernel)) {
    if (!llvm::isa<llvm::FPMathOperator>(operation)) continue;
    if (Value* settled = settle(*operation, traits)) replace_and_erase(*operation, settled);
  }
  for (Instruction& operation : llvm::instructions(kernel)) {
    if (!llvm::isa<llvm::FPMathOperator>(operation)) continue;
    operation.copyFastMathFlags(llvm::FastMathFlags());
    operation.setMetadata(llvm::LLVMContext::MD_fpmath, nullptr);
  }
}

}  // namespace plait::compiler
