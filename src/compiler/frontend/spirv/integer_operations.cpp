// Operations on integers, Booleans and device addresses.
#include "compiler/frontend/spirv/operation.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;
using llvm::CmpInst;
using Binop = llvm::Instruction::BinaryOps;

const std::map<spv::Op, Binop> arithmetic{
    {spv::OpIAdd, Binop::Add},       {spv::OpISub, Binop::Sub},
    {spv::OpIMul, Binop::Mul},       {spv::OpUDiv, Binop::UDiv},
    {spv::OpSDiv, Binop::SDiv},      {spv::OpUMod, Binop::URem},
    {spv::OpSRem, Binop::SRem},      {spv::OpBitwiseOr, Binop::Or},
    {spv::OpBitwiseXor, Binop::Xor}, {spv::OpBitwiseAnd, Binop::And},
    {spv::OpLogicalOr, Binop::Or},   {spv::OpLogicalAnd, Binop::And}};

const std::map<spv::Op, Binop> shifts{{spv::OpShiftLeftLogical, Binop::Shl},
                                      {spv::OpShiftRightLogical, Binop::LShr},
                                      {spv::OpShiftRightArithmetic, Binop::AShr}};

const std::map<spv::Op, CmpInst::Predicate> comparisons{
    {spv::OpIEqual, CmpInst::ICMP_EQ},        {spv::OpINotEqual, CmpInst::ICMP_NE},
    {spv::OpLogicalEqual, CmpInst::ICMP_EQ},  {spv::OpLogicalNotEqual, CmpInst::ICMP_NE},
    {spv::OpUGreaterThan, CmpInst::ICMP_UGT}, {spv::OpUGreaterThanEqual, CmpInst::ICMP_UGE},
    {spv::OpSGreaterThan, CmpInst::ICMP_SGT}, {spv::OpSGreaterThanEqual, CmpInst::ICMP_SGE},
    {spv::OpULessThan, CmpInst::ICMP_ULT},    {spv::OpULessThanEqual, CmpInst::ICMP_ULE},
    {spv::OpSLessThan, CmpInst::ICMP_SLT},    {spv::OpSLessThanEqual, CmpInst::ICMP_SLE}};

// The amount may have any width. Only its low bits count, as on most hardware.
Scalar shift(llvm::IRBuilderBase& builder, Binop direction, Scalar value, Scalar amount) {
  llvm::Type* type = value->getType();
  amount = builder.CreateZExtOrTrunc(amount, type);
  return builder.CreateBinOp(direction, value,
                             builder.CreateAnd(amount, type->getIntegerBitWidth() - 1));
}

// Has the sign of the divisor.
Scalar signed_modulo(llvm::IRBuilderBase& builder, Scalar dividend, Scalar divisor) {
  Scalar rest = builder.CreateSRem(dividend, divisor);
  Scalar is_wrong = builder.CreateAnd(builder.CreateIsNotNull(rest),
                                      builder.CreateIsNeg(builder.CreateXor(rest, divisor)));
  return builder.CreateSelect(is_wrong, builder.CreateAdd(rest, divisor), rest);
}

// `count` ones, which may be none or all.
Scalar low_mask(llvm::IRBuilderBase& builder, llvm::Type* type, Scalar count) {
  Scalar ones = llvm::Constant::getAllOnesValue(type);
  Scalar width = llvm::ConstantInt::get(count->getType(), type->getIntegerBitWidth());
  return builder.CreateSelect(builder.CreateICmpUGE(count, width), ones,
                              builder.CreateNot(shift(builder, Binop::Shl, ones, count)));
}

Scalar extract_field(llvm::IRBuilderBase& builder, Scalar base, Scalar offset, Scalar count,
                     bool is_signed) {
  Scalar mask = low_mask(builder, base->getType(), count);
  Scalar field = builder.CreateAnd(shift(builder, Binop::LShr, base, offset), mask);
  if (!is_signed) return field;
  Scalar sign = builder.CreateXor(mask, builder.CreateLShr(mask, 1));
  return builder.CreateSub(builder.CreateXor(field, sign), sign);
}

Scalar insert_field(llvm::IRBuilderBase& builder, Scalar base, Scalar field, Scalar offset,
                    Scalar count) {
  Scalar mask = shift(builder, Binop::Shl, low_mask(builder, base->getType(), count), offset);
  Scalar kept = builder.CreateAnd(base, builder.CreateNot(mask));
  return builder.CreateOr(kept, builder.CreateAnd(shift(builder, Binop::Shl, field, offset), mask));
}

// The low halves and then the high ones, of an operation done at twice the width.
Scalars extended(const Operation& operation, Binop kind, bool is_signed) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalars low;
  Scalars high;
  for (const auto [x, y] : llvm::zip(operation[0], operation[1])) {
    llvm::Type* type = x->getType();
    llvm::Type* wide = type->getExtendedType();
    Scalar first = builder.CreateIntCast(x, wide, is_signed);
    Scalar whole = builder.CreateBinOp(kind, first, builder.CreateIntCast(y, wide, is_signed));
    Scalar upper = builder.CreateTrunc(builder.CreateLShr(whole, type->getIntegerBitWidth()), type);
    low.push_back(builder.CreateBinOp(kind, x, y));
    high.push_back(kind == Binop::Sub ? builder.CreateNeg(upper) : upper);
  }
  low.append(high);
  return low;
}

// The result has the operands' signedness, or for OpSUDot only the first is signed.
Scalar integer_dot(const Operation& operation, bool first_is_signed, bool second_is_signed) {
  llvm::IRBuilderBase& builder = operation.builder;
  const auto components = [&](size_t index) {
    const Scalars& given = operation[index];
    return given.size() == 1 ? reinterpret(builder, given, builder.getInt8Ty()) : given;
  };
  llvm::Type* type = operation.type.scalar;
  Scalar sum = llvm::Constant::getNullValue(type);
  for (const auto [x, y] : llvm::zip(components(0), components(1))) {
    Scalar first = builder.CreateIntCast(x, type, first_is_signed);
    sum = builder.CreateAdd(
        sum, builder.CreateMul(first, builder.CreateIntCast(y, type, second_is_signed)));
  }
  if (operation.opcode < spv::OpSDotAccSat) return sum;
  return builder.CreateBinaryIntrinsic(
      first_is_signed ? llvm::Intrinsic::sadd_sat : llvm::Intrinsic::uadd_sat, sum,
      operation.component(2, 0));
}

std::optional<Scalars> compute_from_table(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  if (const auto it = arithmetic.find(operation.opcode); it != arithmetic.end()) {
    return operation.each(
        [&](Scalar x, Scalar y) { return builder.CreateBinOp(it->second, x, y); });
  }
  if (const auto it = shifts.find(operation.opcode); it != shifts.end()) {
    return operation.each([&](Scalar x, Scalar y) { return shift(builder, it->second, x, y); });
  }
  if (const auto it = comparisons.find(operation.opcode); it != comparisons.end()) {
    return operation.each([&](Scalar x, Scalar y) { return builder.CreateICmp(it->second, x, y); });
  }
  return std::nullopt;
}

}  // namespace

std::optional<Scalars> compute_integer(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  llvm::Type* type = operation.type.scalar;
  switch (operation.opcode) {
    case spv::OpSNegate:
      return operation.each([&](Scalar x) { return builder.CreateNeg(x); });
    case spv::OpNot:
    case spv::OpLogicalNot:
      return operation.each([&](Scalar x) { return builder.CreateNot(x); });
    case spv::OpSMod:
      return operation.each([&](Scalar x, Scalar y) { return signed_modulo(builder, x, y); });
    case spv::OpAny:
      return Scalars{builder.CreateOr(operation[0])};
    case spv::OpAll:
      return Scalars{builder.CreateAnd(operation[0])};
    case spv::OpUConvert:
    case spv::OpConvertPtrToU:
    case spv::OpConvertUToPtr:
      return operation.each([&](Scalar x) { return builder.CreateZExtOrTrunc(x, type); });
    case spv::OpSConvert:
      return operation.each([&](Scalar x) { return builder.CreateSExtOrTrunc(x, type); });
    case spv::OpBitCount:
      return operation.each([&](Scalar x) {
        return builder.CreateZExtOrTrunc(builder.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, x),
                                         type);
      });
    case spv::OpBitReverse:
      return operation.each(
          [&](Scalar x) { return builder.CreateUnaryIntrinsic(llvm::Intrinsic::bitreverse, x); });
    case spv::OpBitFieldUExtract:
    case spv::OpBitFieldSExtract:
      return operation.each([&](Scalar base, Scalar offset, Scalar count) {
        return extract_field(builder, base, offset, count,
                             operation.opcode == spv::OpBitFieldSExtract);
      });
    case spv::OpBitFieldInsert:
      return operation.each([&](Scalar base, Scalar field, Scalar offset, Scalar count) {
        return insert_field(builder, base, field, offset, count);
      });
    case spv::OpIAddCarry:
      return extended(operation, Binop::Add, false);
    case spv::OpISubBorrow:
      return extended(operation, Binop::Sub, false);
    case spv::OpUMulExtended:
    case spv::OpSMulExtended:
      return extended(operation, Binop::Mul, operation.opcode == spv::OpSMulExtended);
    case spv::OpSDot:
    case spv::OpSDotAccSat:
      return Scalars{integer_dot(operation, true, true)};
    case spv::OpUDot:
    case spv::OpUDotAccSat:
      return Scalars{integer_dot(operation, false, false)};
    case spv::OpSUDot:
    case spv::OpSUDotAccSat:
      return Scalars{integer_dot(operation, true, false)};
    default:
      return compute_from_table(operation);
  }
}

}  // namespace plait::compiler::spirv
