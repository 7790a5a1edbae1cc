// The arithmetic and the conversions in which kernels ask more than shaders do.
#include "base/error.hpp"
#include "compiler/frontend/spirv/kernels/function.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

std::string type_name(llvm::Type* type, bool is_signed) {
  if (type->isFloatingPointTy())
    return type->isHalfTy() ? "half" : type->isFloatTy() ? "float" : "double";
  constexpr std::array names{"char", "short", "int", "long"};
  return std::string(is_signed ? "" : "u") +
         names.at(llvm::Log2_32(type->getIntegerBitWidth() / 8));
}

// Gives nothing where the plain instruction is right.
std::optional<Scalars> convert_exactly(const Binary& binary, const Operation& operation,
                                       Id result) {
  const spv::Op opcode = operation.opcode;
  const Conversion conversion{
      .to = operation.type.scalar,
      .from_signed =
          llvm::is_contained({spv::OpConvertSToF, spv::OpSConvert, spv::OpSatConvertSToU}, opcode),
      .to_signed =
          llvm::is_contained({spv::OpConvertFToS, spv::OpSConvert, spv::OpSatConvertUToS}, opcode),
      .saturates = opcode == spv::OpSatConvertSToU || opcode == spv::OpSatConvertUToS ||
                   binary.decoration(result, spv::DecorationSaturatedConversion),
      .mode = binary.decoration(result, spv::DecorationFPRoundingMode)};
  // By way of a float, a double would be rounded twice.
  const bool to_half = opcode == spv::OpFConvert && conversion.to->isHalfTy();
  if (!conversion.saturates && !conversion.mode && !to_half) return std::nullopt;
  return operation.each([&](Scalar x) { return convert(operation.builder, x, conversion); });
}

Scalar remainder(llvm::IRBuilderBase& builder, Scalar x, Scalar y) {
  return call_library(builder, x->getType(), "fmod", {{x}, {y}});
}

Scalar sign_is_set(llvm::IRBuilderBase& builder, Scalar x) {
  return builder.CreateIsNeg(
      builder.CreateBitCast(x, builder.getIntNTy(x->getType()->getScalarSizeInBits())));
}

// Has the sign of the divisor.
Scalar modulo(llvm::IRBuilderBase& builder, Scalar x, Scalar y) {
  Scalar rest = remainder(builder, x, y);
  Scalar is_wrong =
      builder.CreateAnd(builder.CreateXor(sign_is_set(builder, rest), sign_is_set(builder, y)),
                        builder.CreateFCmpONE(rest, llvm::ConstantFP::getZero(x->getType())));
  return builder.CreateSelect(is_wrong, builder.CreateFAdd(rest, y),
                              builder.CreateCopySign(rest, y));
}

Scalars test_each(const Operation& operation, std::string_view name) {
  llvm::IRBuilderBase& builder = operation.builder;
  return operation.each([&](Scalar x) {
    return builder.CreateIsNotNull(call_library(builder, builder.getInt32Ty(), name, {{x}}));
  });
}

Scalars compare_each(const Operation& operation, llvm::CmpInst::Predicate predicate) {
  return operation.each(
      [&](Scalar x, Scalar y) { return operation.builder.CreateFCmp(predicate, x, y); });
}

}  // namespace

Scalar convert(llvm::IRBuilderBase& builder, Scalar value, const Conversion& conversion) {
  constexpr std::array modes{"_rte", "_rtz", "_rtp", "_rtn"};
  const bool saturates = conversion.saturates && conversion.to->isIntegerTy();
  const std::string name =
      fmt::format("convert_{}{}{}", type_name(conversion.to, conversion.to_signed),
                  saturates ? "_sat" : "", conversion.mode ? modes.at(*conversion.mode) : "");
  return call_library(builder, conversion.to, name, {{value, conversion.from_signed}});
}

std::optional<Scalars> compute_number(FunctionScope& scope, const Operation& operation, Id result) {
  llvm::IRBuilderBase& builder = scope.builder;
  switch (operation.opcode) {
    case spv::OpConvertFToU:
    case spv::OpConvertFToS:
    case spv::OpConvertSToF:
    case spv::OpConvertUToF:
    case spv::OpUConvert:
    case spv::OpSConvert:
    case spv::OpFConvert:
    case spv::OpSatConvertSToU:
    case spv::OpSatConvertUToS:
      return convert_exactly(scope.binary(), operation, result);
    case spv::OpFDiv:
      if (!scope.program.rounds_division) return std::nullopt;
      return operation.each([&](Scalar x, Scalar y) { return builder.CreateFDiv(x, y); });
    case spv::OpFRem:
      return operation.each([&](Scalar x, Scalar y) { return remainder(builder, x, y); });
    case spv::OpFMod:
      return operation.each([&](Scalar x, Scalar y) { return modulo(builder, x, y); });
    case spv::OpIsFinite:
      return test_each(operation, "isfinite");
    case spv::OpIsNormal:
      return test_each(operation, "isnormal");
    case spv::OpSignBitSet:
      return operation.each([&](Scalar x) { return sign_is_set(builder, x); });
    case spv::OpLessOrGreater:
      return compare_each(operation, llvm::CmpInst::FCMP_ONE);
    case spv::OpOrdered:
      return compare_each(operation, llvm::CmpInst::FCMP_ORD);
    case spv::OpUnordered:
      return compare_each(operation, llvm::CmpInst::FCMP_UNO);
    case spv::OpExpectKHR:
      return operation[0];
    default:
      return std::nullopt;
  }
}

}  // namespace plait::compiler::spirv
