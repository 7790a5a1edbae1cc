// The instruction set OpenCL.std, on the built-in functions of OpenCL C.
#include <llvm/IR/MDBuilder.h>
#include <spirv/unified1/OpenCL.std.h>

#include "base/error.hpp"
#include "compiler/frontend/spirv/kernels/function.hpp"

namespace plait::compiler::spirv {
namespace {

using namespace OpenCLLIB;
using Scalar = llvm::Value*;

// By their numbers, which begin at zero.
constexpr auto float_functions = std::to_array<std::string_view>(
    {"acos",          "acosh",        "acospi",        "asin",          "asinh",
     "asinpi",        "atan",         "atan2",         "atanh",         "atanpi",
     "atan2pi",       "cbrt",         "ceil",          "copysign",      "cos",
     "cosh",          "cospi",        "erfc",          "erf",           "exp",
     "exp2",          "exp10",        "expm1",         "fabs",          "fdim",
     "floor",         "fma",          "fmax",          "fmin",          "fmod",
     "fract",         "frexp",        "hypot",         "ilogb",         "ldexp",
     "lgamma",        "lgamma_r",     "log",           "log2",          "log10",
     "log1p",         "logb",         "mad",           "maxmag",        "minmag",
     "modf",          "nan",          "nextafter",     "pow",           "pown",
     "powr",          "remainder",    "remquo",        "rint",          "rootn",
     "round",         "rsqrt",        "sin",           "sincos",        "sinh",
     "sinpi",         "sqrt",         "tan",           "tanh",          "tanpi",
     "tgamma",        "trunc",        "half_cos",      "half_divide",   "half_exp",
     "half_exp2",     "half_exp10",   "half_log",      "half_log2",     "half_log10",
     "half_powr",     "half_recip",   "half_rsqrt",    "half_sin",      "half_sqrt",
     "half_tan",      "native_cos",   "native_divide", "native_exp",    "native_exp2",
     "native_exp10",  "native_log",   "native_log2",   "native_log10",  "native_powr",
     "native_recip",  "native_rsqrt", "native_sin",    "native_sqrt",   "native_tan",
     "clamp",         "degrees",      "max",           "min",           "mix",
     "radians",       "step",         "smoothstep",    "sign",          "cross",
     "distance",      "length",       "normalize",     "fast_distance", "fast_length",
     "fast_normalize"});
static_assert(float_functions[Trunc] == "trunc" && float_functions[FClamp] == "clamp" &&
              float_functions.size() == Fast_normalize + 1);

struct IntegerFunction {
  std::string_view name;
  bool is_signed = false;
};

const std::map<uint32_t, IntegerFunction> integer_functions{{SAbs, {"abs", true}},
                                                            {UAbs, {"abs"}},
                                                            {SAbs_diff, {"abs_diff", true}},
                                                            {UAbs_diff, {"abs_diff"}},
                                                            {SAdd_sat, {"add_sat", true}},
                                                            {UAdd_sat, {"add_sat"}},
                                                            {SHadd, {"hadd", true}},
                                                            {UHadd, {"hadd"}},
                                                            {SRhadd, {"rhadd", true}},
                                                            {URhadd, {"rhadd"}},
                                                            {SClamp, {"clamp", true}},
                                                            {UClamp, {"clamp"}},
                                                            {SMad_hi, {"mad_hi", true}},
                                                            {UMad_hi, {"mad_hi"}},
                                                            {SMad_sat, {"mad_sat", true}},
                                                            {UMad_sat, {"mad_sat"}},
                                                            {SMax, {"max", true}},
                                                            {UMax, {"max"}},
                                                            {SMin, {"min", true}},
                                                            {UMin, {"min"}},
                                                            {SMul_hi, {"mul_hi", true}},
                                                            {UMul_hi, {"mul_hi"}},
                                                            {SSub_sat, {"sub_sat", true}},
                                                            {USub_sat, {"sub_sat"}},
                                                            {SMad24, {"mad24", true}},
                                                            {UMad24, {"mad24"}},
                                                            {SMul24, {"mul24", true}},
                                                            {UMul24, {"mul24"}},
                                                            {Clz, {"clz"}},
                                                            {Ctz, {"ctz"}},
                                                            {Rotate, {"rotate"}},
                                                            {Popcount, {"popcount"}},
                                                            {Bitselect, {"bitselect"}},
                                                            {U_Upsample, {"upsample"}},
                                                            {S_Upsample, {"upsample"}}};

// Calls the scalar overload for each component. A last operand that is a pointer gets a second
// result.
Scalars call_by_component(FunctionScope& scope, const Operation& operation, std::string_view name,
                          bool is_signed) {
  llvm::IRBuilderBase& builder = scope.builder;
  const size_t last = operation.words.size() - 1;
  const Type* second =
      operation.type_of(last).pointee != 0 ? &scope.pointee(operation.literal(last)) : nullptr;
  const Type* part = second != nullptr && second->element != nullptr ? second->element : second;
  Scalars results;
  Scalars second_results;
  for (uint64_t at = 0; at < operation.type.scalar_count; ++at) {
    llvm::SmallVector<LibraryArgument, 3> arguments;
    for (size_t index = 0; index <= last; ++index)
      arguments.push_back({operation.component(index, at), is_signed});
    if (part != nullptr)
      arguments.back() = {allocate(builder, *part), false, "P" + mangle(part->scalar, true)};
    results.push_back(call_library(builder, operation.type.scalar, name, arguments));
    if (part != nullptr)
      second_results.push_back(builder.CreateLoad(part->scalar, arguments.back().value));
  }
  if (second != nullptr) {
    store(builder, *second, second_results, operation[last].front(),
          llvm::Align(second->natural_alignment));
  }
  return results;
}

Scalars call_on_vectors(const Operation& operation, std::string_view name) {
  llvm::IRBuilderBase& builder = operation.builder;
  llvm::SmallVector<LibraryArgument, 2> arguments;
  for (size_t index = 0; index < operation.words.size(); ++index) {
    arguments.push_back({to_vector(builder, operation[index])});
  }
  return from_vector(
      builder,
      call_library(builder, passed_type(builder.getContext(), operation.type), name, arguments));
}

// Where `count` elements lie, for the offset and the pointer that begin at operand `at`.
std::pair<Scalar, llvm::Align> locate(const Operation& operation, size_t at, llvm::Type* element,
                                      uint64_t count, bool is_aligned) {
  const uint64_t step = is_aligned ? llvm::PowerOf2Ceil(count) : count;
  const uint64_t bytes = element->getScalarSizeInBits() / 8;
  return {operation.builder.CreateGEP(llvm::ArrayType::get(element, step),
                                      operation[at + 1].front(), operation[at].front()),
          llvm::Align(is_aligned ? step * bytes : bytes)};
}

Scalars load_vector(const Operation& operation, uint32_t function) {
  llvm::IRBuilderBase& builder = operation.builder;
  llvm::Type* element = function == Vloadn ? operation.type.scalar : builder.getHalfTy();
  const auto [address, alignment] =
      locate(operation, 0, element, operation.type.scalar_count, function == Vloada_halfn);
  llvm::Type* type = passed_type(builder.getContext(), operation.type);
  Scalar loaded = builder.CreateAlignedLoad(type->getWithNewType(element), address, alignment);
  return from_vector(builder, function == Vloadn ? loaded : builder.CreateFPExt(loaded, type));
}

Scalars store_vector(const Operation& operation, uint32_t function) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalars values = operation[0];
  Conversion to_half{.to = builder.getHalfTy()};
  if (operation.words.size() > 3) to_half.mode = operation.literal(3);
  for (Scalar& value : values)
    value = function == Vstoren ? value : convert(builder, value, to_half);
  const auto [address, alignment] =
      locate(operation, 1, values.front()->getType(), values.size(),
             function == Vstorea_halfn || function == Vstorea_halfn_r);
  builder.CreateAlignedStore(to_vector(builder, values), address, alignment);
  return {};
}

// The last operand picks from the components of the others.
Scalars shuffle(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  const size_t last = operation.words.size() - 1;
  Scalars all;
  for (size_t index = 0; index < last; ++index) all.append(operation[index]);
  Scalar vector = to_vector(builder, all);
  Scalars picked;
  for (Scalar index : operation[last]) {
    picked.push_back(
        builder.CreateExtractElement(vector, builder.CreateAnd(index, all.size() - 1)));
  }
  return picked;
}

// A scalar chooses by being other than zero, and a vector by its signs.
Scalars select(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  const bool is_vector = operation.type.kind == Type::Kind::Vector;
  return operation.each([&](Scalar no, Scalar yes, Scalar mask) {
    return builder.CreateSelect(
        is_vector ? builder.CreateIsNeg(mask) : builder.CreateIsNotNull(mask), yes, no);
  });
}

Scalars print(FunctionScope& scope, const Operation& operation) {
  llvm::IRBuilderBase& builder = scope.builder;
  llvm::SmallVector<Scalar> arguments;
  for (const Id id : operation.words) {
    const Value& argument = scope.value(id);
    if (argument.scalars.empty() || argument.type->kind > Type::Kind::Vector) {
      unsupported("printf of more than a scalar or a vector");
    }
    arguments.push_back(pack(builder, argument));
  }
  auto* type = llvm::FunctionType::get(builder.getInt32Ty(), {arguments.front()->getType()}, true);
  return {builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction("printf", type), arguments)};
}

}  // namespace

Scalars compute_opencl_function(FunctionScope& scope, uint32_t function,
                                const Operation& operation) {
  if (function == Sqrt && !scope.program.rounds_division) {
    constexpr float allowed_ulp = 3;
    scope.builder.setDefaultFPMathTag(
        llvm::MDBuilder(scope.builder.getContext()).createFPMath(allowed_ulp));
  }
  if (function < Cross)
    return call_by_component(scope, operation, float_functions[function], function != Nan);
  if (function < float_functions.size())
    return call_on_vectors(operation, float_functions[function]);
  if (const auto it = integer_functions.find(function); it != integer_functions.end()) {
    return call_by_component(scope, operation, it->second.name, it->second.is_signed);
  }
  switch (function) {
    case Vloadn:
    case Vload_half:
    case Vload_halfn:
    case Vloada_halfn:
      return load_vector(operation, function);
    case Vstoren:
    case Vstore_half:
    case Vstore_half_r:
    case Vstore_halfn:
    case Vstore_halfn_r:
    case Vstorea_halfn:
    case Vstorea_halfn_r:
      return store_vector(operation, function);
    case Shuffle:
    case Shuffle2:
      return shuffle(operation);
    case Select:
      return select(operation);
    case Printf:
      return print(scope, operation);
    case Prefetch:
      return {};
    default:
      unsupported(fmt::format("function {} of OpenCL.std", function));
  }
}

}  // namespace plait::compiler::spirv
