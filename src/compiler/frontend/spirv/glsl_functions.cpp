// GLSL.std.450. Vulkan asks for less accuracy than OpenCL, so the library's fast forms serve.
#include <numbers>

#include <spirv/unified1/GLSL.std.450.h>

#include "base/error.hpp"
#include "compiler/frontend/spirv/real.hpp"

namespace plait::compiler::spirv {
namespace {

namespace intrinsic = llvm::Intrinsic;
using Scalar = llvm::Value*;

const std::map<uint32_t, intrinsic::ID> unary_intrinsics{
    {GLSLstd450Round, intrinsic::roundeven}, {GLSLstd450RoundEven, intrinsic::roundeven},
    {GLSLstd450Trunc, intrinsic::trunc},     {GLSLstd450FAbs, intrinsic::fabs},
    {GLSLstd450Floor, intrinsic::floor},     {GLSLstd450Ceil, intrinsic::ceil}};

const std::map<uint32_t, intrinsic::ID> binary_intrinsics{{GLSLstd450UMin, intrinsic::umin},
                                                          {GLSLstd450SMin, intrinsic::smin},
                                                          {GLSLstd450UMax, intrinsic::umax},
                                                          {GLSLstd450SMax, intrinsic::smax}};

const std::map<uint32_t, const char*> library_functions{
    {GLSLstd450Sin, "native_sin"}, {GLSLstd450Cos, "native_cos"},
    {GLSLstd450Tan, "native_tan"}, {GLSLstd450Asin, "asin"},
    {GLSLstd450Acos, "acos"},      {GLSLstd450Atan, "atan"},
    {GLSLstd450Sinh, "sinh"},      {GLSLstd450Cosh, "cosh"},
    {GLSLstd450Tanh, "tanh"},      {GLSLstd450Asinh, "asinh"},
    {GLSLstd450Acosh, "acosh"},    {GLSLstd450Atanh, "atanh"},
    {GLSLstd450Exp, "native_exp"}, {GLSLstd450Exp2, "native_exp2"},
    {GLSLstd450Log, "native_log"}, {GLSLstd450Log2, "native_log2"},
    {GLSLstd450Atan2, "atan2"},    {GLSLstd450Pow, "__relaxed_pow"},
    {GLSLstd450FMin, "min"},       {GLSLstd450FMax, "max"},
    {GLSLstd450NMin, "fmin"},      {GLSLstd450NMax, "fmax"}};

// Fixed-point numbers from 0 or -1 to 1, side by side in a word.
struct Normalized {
  unsigned bits;
  bool is_signed;

  double scale() const { return (1 << (is_signed ? bits - 1 : bits)) - 1; }
};

const std::map<uint32_t, Normalized> normalized_formats{
    {GLSLstd450PackSnorm4x8, {8, true}},    {GLSLstd450UnpackSnorm4x8, {8, true}},
    {GLSLstd450PackUnorm4x8, {8, false}},   {GLSLstd450UnpackUnorm4x8, {8, false}},
    {GLSLstd450PackSnorm2x16, {16, true}},  {GLSLstd450UnpackSnorm2x16, {16, true}},
    {GLSLstd450PackUnorm2x16, {16, false}}, {GLSLstd450UnpackUnorm2x16, {16, false}}};

Scalars pack(const Operation& operation, Normalized format) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalars fields;
  for (Scalar component : operation[0]) {
    const Real x = Real(builder, component).clamp(format.is_signed ? -1 : 0, 1);
    const Real whole = (x * x.constant(format.scale())).apply(intrinsic::roundeven);
    fields.push_back(builder.CreateTrunc(builder.CreateFPToSI(whole, builder.getInt32Ty()),
                                         builder.getIntNTy(format.bits)));
  }
  return reinterpret(builder, fields, operation.type.scalar);
}

Scalars unpack(const Operation& operation, Normalized format) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalars fields = reinterpret(builder, operation[0], builder.getIntNTy(format.bits));
  for (Scalar& field : fields) {
    field = builder.CreateIntCast(field, builder.getInt32Ty(), format.is_signed);
    const Real whole(builder, builder.CreateSIToFP(field, builder.getFloatTy()));
    const Real x = whole / whole.constant(format.scale());
    field = format.is_signed ? x.call("max", x.constant(-1)) : x;
  }
  return fields;
}

Scalars cast_all(llvm::IRBuilderBase& builder, Scalars scalars, llvm::Type* type) {
  for (Scalar& scalar : scalars) scalar = builder.CreateFPCast(scalar, type);
  return scalars;
}

// Both give -1 for zero.
Scalar highest_bit(llvm::IRBuilderBase& builder, Scalar x) {
  Scalar top = llvm::ConstantInt::get(x->getType(), x->getType()->getIntegerBitWidth() - 1);
  return builder.CreateSub(top,
                           builder.CreateBinaryIntrinsic(intrinsic::ctlz, x, builder.getFalse()));
}

Scalar lowest_bit(llvm::IRBuilderBase& builder, Scalar x) {
  return highest_bit(builder, builder.CreateAnd(x, builder.CreateNeg(x)));
}

// The fractions, and then the whole parts or the exponents.
Scalars split(const Operation& operation, bool into_exponent) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalars fractions;
  Scalars rest;
  for (Scalar component : operation[0]) {
    const Real x(builder, component);
    if (!into_exponent) {
      rest.push_back(x.apply(intrinsic::trunc));
      fractions.push_back(x - x.with(rest.back()));
      continue;
    }
    Scalar exponent = call_library(builder, builder.getInt32Ty(), "ilogb", {{x}});
    rest.push_back(builder.CreateSelect(builder.CreateFCmpOEQ(x, x.constant(0)),
                                        builder.getInt32(0),
                                        builder.CreateAdd(exponent, builder.getInt32(1))));
    fractions.push_back(x.call("ldexp", builder.CreateNeg(rest.back())));
  }
  fractions.append(rest);
  return fractions;
}

std::optional<Scalars> compute_on_bits(uint32_t function, const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  const auto clamp = [&](intrinsic::ID max, intrinsic::ID min) {
    return operation.each([&](Scalar x, Scalar low, Scalar high) {
      return builder.CreateBinaryIntrinsic(min, builder.CreateBinaryIntrinsic(max, x, low), high);
    });
  };
  const auto sign_bits = [&](Scalar x) {
    return builder.CreateAShr(x, x->getType()->getIntegerBitWidth() - 1);
  };
  switch (function) {
    case GLSLstd450SAbs:
      return operation.each([&](Scalar x) {
        return builder.CreateBinaryIntrinsic(intrinsic::abs, x, builder.getFalse());
      });
    case GLSLstd450SSign:
      return operation.each([&](Scalar x) {
        Scalar is_not_zero = builder.CreateZExt(builder.CreateIsNotNull(x), x->getType());
        return builder.CreateOr(sign_bits(x), is_not_zero);
      });
    case GLSLstd450UClamp:
      return clamp(intrinsic::umax, intrinsic::umin);
    case GLSLstd450SClamp:
      return clamp(intrinsic::smax, intrinsic::smin);
    case GLSLstd450FindILsb:
      return operation.each([&](Scalar x) { return lowest_bit(builder, x); });
    case GLSLstd450FindUMsb:
      return operation.each([&](Scalar x) { return highest_bit(builder, x); });
    case GLSLstd450FindSMsb:
      return operation.each(
          [&](Scalar x) { return highest_bit(builder, builder.CreateXor(x, sign_bits(x))); });
    case GLSLstd450PackHalf2x16:
      return reinterpret(builder, cast_all(builder, operation[0], builder.getHalfTy()),
                         operation.type.scalar);
    case GLSLstd450UnpackHalf2x16:
      return cast_all(builder, reinterpret(builder, operation[0], builder.getHalfTy()),
                      operation.type.scalar);
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32:
      return reinterpret(builder, operation[0], operation.type.scalar);
    default:
      const auto it = normalized_formats.find(function);
      if (it == normalized_formats.end()) return std::nullopt;
      return (operation.type.kind == Type::Kind::Scalar ? pack : unpack)(operation, it->second);
  }
}

// One component of a function that takes each on its own.
Scalar compute_component(uint32_t function, const Operation& operation, uint64_t at) {
  llvm::IRBuilderBase& builder = operation.builder;
  const auto operand = [&](size_t index) { return Real(builder, operation.component(index, at)); };
  const Real x = operand(0);
  if (const auto it = unary_intrinsics.find(function); it != unary_intrinsics.end())
    return x.apply(it->second);
  if (const auto it = binary_intrinsics.find(function); it != binary_intrinsics.end()) {
    return builder.CreateBinaryIntrinsic(it->second, x, operand(1));
  }
  if (const auto it = library_functions.find(function); it != library_functions.end()) {
    return operation.words.size() == 1 ? x.call(it->second) : x.call(it->second, operand(1));
  }
  switch (function) {
    case GLSLstd450FSign: {
      const Real positive = x.or_if(x.constant(0) < x, x.constant(1));
      return positive.or_if(x < x.constant(0), x.constant(-1));
    }
    case GLSLstd450Fract:
      return x - x.apply(intrinsic::floor);
    case GLSLstd450Radians:
      return x * x.constant(std::numbers::pi / 180);
    case GLSLstd450Degrees:
      return x * x.constant(180 / std::numbers::pi);
    case GLSLstd450Sqrt:
      return x.sqrt();
    case GLSLstd450InverseSqrt:
      return x.rsqrt();
    case GLSLstd450FClamp:
      return x.call("max", operand(1)).call("min", operand(2));
    case GLSLstd450NClamp:
      return x.call("fmax", operand(1)).call("fmin", operand(2));
    case GLSLstd450FMix: {
      const Real first = x * (x.constant(1) - operand(2));
      return operand(1) * operand(2) + first;
    }
    case GLSLstd450Step:
      return x.constant(1).or_if(operand(1) < x, x.constant(0));
    case GLSLstd450SmoothStep: {
      const Real width = operand(1) - x;
      const Real t = ((operand(2) - x) / width).clamp(0, 1);
      const Real square = t * t;
      return square * (t.constant(3) - t.constant(2) * t);
    }
    case GLSLstd450Fma:
      return builder.CreateFMA(x, operand(1), operand(2));
    case GLSLstd450Ldexp:
      return x.call("ldexp", builder.CreateSExtOrTrunc(operand(1), builder.getInt32Ty()));
    default:
      unsupported(fmt::format("function {} of GLSL.std.450", function));
  }
}

Scalars compute_without_halves(uint32_t function, const Operation& operation) {
  if (function == GLSLstd450ModfStruct || function == GLSLstd450FrexpStruct) {
    return split(operation, function == GLSLstd450FrexpStruct);
  }
  for (const auto part : {compute_geometry, compute_on_bits}) {
    if (std::optional<Scalars> result = part(function, operation)) return *std::move(result);
  }
  Scalars result;
  for (uint64_t at = 0; at < operation.type.scalar_count; ++at) {
    result.push_back(compute_component(function, operation, at));
  }
  return result;
}

}  // namespace

// Halves are computed as floats.
Scalars compute_glsl_function(uint32_t function, const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  std::map<Id, Value> widened;
  const auto find_wide = [&](Id id) -> const Value& {
    const Value& value = operation.find(id);
    if (value.type->scalar != builder.getHalfTy()) return value;
    if (!widened.contains(id))
      widened[id] = {value.type, cast_all(builder, value.scalars, builder.getFloatTy())};
    return widened[id];
  };
  Scalars result = compute_without_halves(
      function, {builder, operation.opcode, operation.type, operation.words, find_wide});
  for (Scalar& scalar : result) {
    if (!widened.empty() && scalar->getType()->isFloatTy() &&
        operation.type_of(0).scalar->isHalfTy()) {
      scalar = builder.CreateFPTrunc(scalar, builder.getHalfTy());
    }
  }
  return result;
}

}  // namespace plait::compiler::spirv
