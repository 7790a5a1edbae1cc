// Operations on floats, their vectors and their matrices.
#include <llvm/IR/MDBuilder.h>

#include "compiler/frontend/spirv/operation.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;
using llvm::CmpInst;

const std::map<spv::Op, CmpInst::Predicate> comparisons{
    {spv::OpFOrdEqual, CmpInst::FCMP_OEQ},
    {spv::OpFUnordEqual, CmpInst::FCMP_UEQ},
    {spv::OpFOrdNotEqual, CmpInst::FCMP_ONE},
    {spv::OpFUnordNotEqual, CmpInst::FCMP_UNE},
    {spv::OpFOrdLessThan, CmpInst::FCMP_OLT},
    {spv::OpFUnordLessThan, CmpInst::FCMP_ULT},
    {spv::OpFOrdGreaterThan, CmpInst::FCMP_OGT},
    {spv::OpFUnordGreaterThan, CmpInst::FCMP_UGT},
    {spv::OpFOrdLessThanEqual, CmpInst::FCMP_OLE},
    {spv::OpFUnordLessThanEqual, CmpInst::FCMP_ULE},
    {spv::OpFOrdGreaterThanEqual, CmpInst::FCMP_OGE},
    {spv::OpFUnordGreaterThanEqual, CmpInst::FCMP_UGE}};

// A CPU converts only between half and float.
Scalar convert(llvm::IRBuilderBase& builder, Scalar value, llvm::Type* type) {
  if (type->isHalfTy() || value->getType()->isHalfTy()) {
    value = builder.CreateFPCast(value, builder.getFloatTy());
  }
  return builder.CreateFPCast(value, type);
}

// Out of range the result is some number, where LLVM's would be poison.
Scalar to_integer(llvm::IRBuilderBase& builder, Scalar value, llvm::Type* type, bool is_signed) {
  Scalar result = is_signed ? builder.CreateFPToSI(value, type) : builder.CreateFPToUI(value, type);
  return llvm::isa<llvm::Constant>(result) ? result : builder.CreateFreeze(result);
}

// The division is exact, so that a multiple of the divisor leaves nothing.
Scalar remainder(llvm::IRBuilderBase& builder, Scalar x, Scalar y, llvm::Intrinsic::ID rounding) {
  Scalar quotient = builder.CreateUnaryIntrinsic(rounding, builder.CreateFDiv(x, y));
  return builder.CreateFSub(x, builder.CreateFMul(y, quotient));
}

Scalar is_within(llvm::IRBuilderBase& builder, Scalar x, double bound) {
  Scalar below = builder.CreateFCmpOLT(x, llvm::ConstantFP::get(x->getType(), bound));
  return builder.CreateAnd(below,
                           builder.CreateFCmpOGT(x, llvm::ConstantFP::get(x->getType(), -bound)));
}

// What would be a denormal half becomes zero.
Scalar quantize(llvm::IRBuilderBase& builder, Scalar x) {
  llvm::Type* type = x->getType();
  Scalar rounded = convert(builder, convert(builder, x, builder.getHalfTy()), type);
  Scalar zero = builder.CreateFMul(x, llvm::ConstantFP::getZero(type));
  return builder.CreateSelect(is_within(builder, x, 0x1p-14), zero, rounded);
}

Scalars transpose(const Scalars& matrix, size_t rows) {
  Scalars result;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t at = row; at < matrix.size(); at += rows) result.push_back(matrix[at]);
  }
  return result;
}

// The left operand has `depth` columns and the right one `depth` rows. A vector is whichever fits.
Scalars multiply(const Operation& operation, size_t depth) {
  const Scalars rows = transpose(operation[0], operation[0].size() / depth);
  const llvm::ArrayRef<Scalar> columns = operation[1];
  Scalars result;
  for (size_t column = 0; column < columns.size(); column += depth) {
    for (size_t row = 0; row < rows.size(); row += depth) {
      result.push_back(dot(operation.builder, llvm::ArrayRef(rows).slice(row, depth),
                           columns.slice(column, depth)));
    }
  }
  return result;
}

}  // namespace

llvm::Value* dot(llvm::IRBuilderBase& builder, llvm::ArrayRef<Scalar> first,
                 llvm::ArrayRef<Scalar> second) {
  Scalar sum = nullptr;
  for (const auto [x, y] : llvm::zip(first, second)) {
    Scalar product = builder.CreateFMul(x, y);
    sum = sum != nullptr ? builder.CreateFAdd(product, sum) : product;
  }
  return sum;
}

llvm::Value* divide(llvm::IRBuilderBase& builder, Scalar dividend, Scalar divisor) {
  constexpr float allowed_ulp = 2.5F;
  return builder.CreateFDiv(dividend, divisor, "",
                            llvm::MDBuilder(builder.getContext()).createFPMath(allowed_ulp));
}

std::optional<Scalars> compute_float(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  llvm::Type* type = operation.type.scalar;
  switch (operation.opcode) {
    case spv::OpFNegate:
      return operation.each([&](Scalar x) { return builder.CreateFNeg(x); });
    case spv::OpFAdd:
      return operation.each([&](Scalar x, Scalar y) { return builder.CreateFAdd(x, y); });
    case spv::OpFSub:
      return operation.each([&](Scalar x, Scalar y) { return builder.CreateFSub(x, y); });
    case spv::OpFMul:
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar:
      return operation.each([&](Scalar x, Scalar y) { return builder.CreateFMul(x, y); });
    case spv::OpFDiv:
      return operation.each([&](Scalar x, Scalar y) { return divide(builder, x, y); });
    case spv::OpFRem:
      return operation.each(
          [&](Scalar x, Scalar y) { return remainder(builder, x, y, llvm::Intrinsic::trunc); });
    case spv::OpFMod:
      return operation.each(
          [&](Scalar x, Scalar y) { return remainder(builder, x, y, llvm::Intrinsic::floor); });
    case spv::OpIsNan:
      return operation.each([&](Scalar x) { return builder.CreateFCmpUNO(x, x); });
    case spv::OpIsInf:
      return operation.each([&](Scalar x) {
        return builder.CreateFCmpOEQ(builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x),
                                     llvm::ConstantFP::getInfinity(x->getType()));
      });
    case spv::OpFConvert:
      return operation.each([&](Scalar x) { return convert(builder, x, type); });
    case spv::OpQuantizeToF16:
      return operation.each([&](Scalar x) { return quantize(builder, x); });
    case spv::OpConvertFToS:
      return operation.each([&](Scalar x) { return to_integer(builder, x, type, true); });
    case spv::OpConvertFToU:
      return operation.each([&](Scalar x) { return to_integer(builder, x, type, false); });
    case spv::OpConvertSToF:
      return operation.each([&](Scalar x) { return builder.CreateSIToFP(x, type); });
    case spv::OpConvertUToF:
      return operation.each([&](Scalar x) { return builder.CreateUIToFP(x, type); });
    case spv::OpTranspose:
      return transpose(operation[0], operation.type.length);
    case spv::OpOuterProduct:
      return multiply(operation, 1);
    case spv::OpDot:
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
      return multiply(operation, operation.type_of(0).length);
    default:
      const auto it = comparisons.find(operation.opcode);
      if (it == comparisons.end()) return std::nullopt;
      return operation.each(
          [&](Scalar x, Scalar y) { return builder.CreateFCmp(it->second, x, y); });
  }
}

}  // namespace plait::compiler::spirv
