// Sub-group operations, by the names that OpenCL C has for them (sub_group.cl).
#include "base/error.hpp"
#include "compiler/frontend/spirv/library.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

struct Combiner {
  const char* name;
  bool is_signed = false;
};

const std::map<spv::Op, Combiner> combiners{
    {spv::OpGroupNonUniformIAdd, {"add"}},       {spv::OpGroupNonUniformFAdd, {"add"}},
    {spv::OpGroupNonUniformIMul, {"mul"}},       {spv::OpGroupNonUniformFMul, {"mul"}},
    {spv::OpGroupNonUniformSMin, {"min", true}}, {spv::OpGroupNonUniformSMax, {"max", true}},
    {spv::OpGroupNonUniformUMin, {"min"}},       {spv::OpGroupNonUniformUMax, {"max"}},
    {spv::OpGroupNonUniformFMin, {"min"}},       {spv::OpGroupNonUniformFMax, {"max"}},
    {spv::OpGroupNonUniformBitwiseAnd, {"and"}}, {spv::OpGroupNonUniformLogicalAnd, {"and"}},
    {spv::OpGroupNonUniformBitwiseOr, {"or"}},   {spv::OpGroupNonUniformLogicalOr, {"or"}},
    {spv::OpGroupNonUniformBitwiseXor, {"xor"}}, {spv::OpGroupNonUniformLogicalXor, {"xor"}}};

// Each takes a value and a number.
const std::map<spv::Op, const char*> movers{
    {spv::OpGroupNonUniformBroadcast, "sub_group_shuffle"},
    {spv::OpSubgroupReadInvocationKHR, "sub_group_shuffle"},
    {spv::OpGroupNonUniformShuffle, "sub_group_shuffle"},
    {spv::OpSubgroupShuffleINTEL, "sub_group_shuffle"},
    {spv::OpSubgroupShuffleXorINTEL, "sub_group_shuffle_xor"},
    {spv::OpGroupNonUniformShuffleXor, "sub_group_shuffle_xor"},
    {spv::OpGroupNonUniformShuffleUp, "sub_group_shuffle_up"},
    {spv::OpGroupNonUniformShuffleDown, "sub_group_shuffle_down"},
    {spv::OpGroupNonUniformQuadBroadcast, "__sub_group_quad_broadcast"}};

// The library has no Booleans, and a CPU combines halves sooner as floats.
Scalar widen(llvm::IRBuilderBase& builder, Scalar value) {
  if (value->getType()->isHalfTy()) return builder.CreateFPExt(value, builder.getFloatTy());
  return value->getType()->isIntegerTy(1) ? builder.CreateZExt(value, builder.getInt32Ty()) : value;
}

Scalar word(const Operation& operation, size_t index) {
  return operation.builder.CreateZExtOrTrunc(operation[index].front(),
                                             operation.builder.getInt32Ty());
}

// Calls `name` on each component of the first operand.
Scalars on_components(const Operation& operation, std::string_view name,
                      llvm::ArrayRef<LibraryArgument> more = {}, bool is_signed = false) {
  llvm::IRBuilderBase& builder = operation.builder;
  return operation.each([&](Scalar component) {
    llvm::SmallVector<LibraryArgument> arguments{{widen(builder, component), is_signed}};
    llvm::append_range(arguments, more);
    Scalar result = call_library(builder, arguments[0].value->getType(), name, arguments);
    llvm::Type* type = component->getType();
    return type->isIntegerTy() ? builder.CreateTrunc(result, type)
                               : builder.CreateFPTrunc(result, type);
  });
}

Scalar ask(const Operation& operation, std::string_view name,
           llvm::ArrayRef<LibraryArgument> arguments) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalar answer = call_library(builder, builder.getInt32Ty(), name, arguments);
  return builder.CreateZExtOrTrunc(answer, operation.type.scalar);
}

LibraryArgument predicate(const Operation& operation) {
  return {word(operation, 0), true};
}

LibraryArgument ballot(const Operation& operation) {
  return {to_vector(operation.builder, operation[0])};
}

Scalars all_equal(const Operation& operation) {
  Scalars answers;
  for (Scalar component : operation[0]) {
    answers.push_back(
        ask(operation, "sub_group_non_uniform_all_equal", {{widen(operation.builder, component)}}));
  }
  return {operation.builder.CreateAnd(answers)};
}

Scalars combine(const Operation& operation, const Combiner& combiner) {
  constexpr std::array forms{"non_uniform_reduce", "non_uniform_scan_inclusive",
                             "non_uniform_scan_exclusive", "clustered_reduce"};
  const uint32_t form = operation.literal(0);
  if (form >= forms.size()) unsupported("a partitioned sub-group operation");
  llvm::SmallVector<LibraryArgument> cluster;
  if (form == spv::GroupOperationClusteredReduce) cluster.push_back({word(operation, 2)});
  return on_components(operation.after(1),
                       fmt::format("sub_group_{}_{}", forms[form], combiner.name), cluster,
                       combiner.is_signed);
}

Scalars count_ballot(const Operation& operation) {
  const char* name = operation.literal(0) == spv::GroupOperationReduce
                         ? "sub_group_ballot_bit_count"
                     : operation.literal(0) == spv::GroupOperationInclusiveScan
                         ? "sub_group_ballot_inclusive_scan"
                         : "sub_group_ballot_exclusive_scan";
  return {ask(operation, name, ballot(operation.after(1)))};
}

std::optional<Scalars> compute_without_scope(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  switch (operation.opcode) {
    case spv::OpGroupNonUniformElect:
      return Scalars{ask(operation, "sub_group_elect", {})};
    case spv::OpGroupNonUniformAll:
    case spv::OpSubgroupAllKHR:
      return Scalars{ask(operation, "sub_group_non_uniform_all", predicate(operation))};
    case spv::OpGroupNonUniformAny:
    case spv::OpSubgroupAnyKHR:
      return Scalars{ask(operation, "sub_group_non_uniform_any", predicate(operation))};
    case spv::OpGroupNonUniformAllEqual:
    case spv::OpSubgroupAllEqualKHR:
      return all_equal(operation);
    case spv::OpGroupNonUniformBroadcastFirst:
    case spv::OpSubgroupFirstInvocationKHR:
      return on_components(operation, "sub_group_broadcast_first");
    case spv::OpGroupNonUniformBallot:
    case spv::OpSubgroupBallotKHR:
      return from_vector(builder,
                         call_library(builder, llvm::FixedVectorType::get(builder.getInt32Ty(), 4),
                                      "sub_group_ballot", predicate(operation)));
    case spv::OpGroupNonUniformInverseBallot:
      return Scalars{ask(operation, "sub_group_inverse_ballot", ballot(operation))};
    case spv::OpGroupNonUniformBallotBitExtract:
      return Scalars{ask(operation, "sub_group_ballot_bit_extract",
                         {ballot(operation), {word(operation, 1)}})};
    case spv::OpGroupNonUniformBallotBitCount:
      return count_ballot(operation);
    case spv::OpGroupNonUniformBallotFindLSB:
      return Scalars{ask(operation, "sub_group_ballot_find_lsb", ballot(operation))};
    case spv::OpGroupNonUniformBallotFindMSB:
      return Scalars{ask(operation, "sub_group_ballot_find_msb", ballot(operation))};
    case spv::OpGroupNonUniformRotateKHR:
      if (operation.words.size() == 2) {
        return on_components(operation, "sub_group_rotate", {{word(operation, 1), true}});
      }
      return on_components(operation, "sub_group_clustered_rotate",
                           {{word(operation, 1), true}, {word(operation, 2)}});
    case spv::OpGroupNonUniformQuadSwap:
      return on_components(operation, "sub_group_shuffle_xor",
                           {{builder.CreateAdd(word(operation, 1), builder.getInt32(1))}});
    default:
      break;
  }
  if (const auto it = movers.find(operation.opcode); it != movers.end()) {
    return on_components(operation, it->second, {{word(operation, 1)}});
  }
  const auto it = combiners.find(operation.opcode);
  return it != combiners.end() ? std::optional(combine(operation, it->second)) : std::nullopt;
}

}  // namespace

std::optional<Scalars> compute_sub_group(const Operation& operation) {
  // Vulkan and OpenCL allow no scope but the sub-group.
  const bool has_scope = (operation.opcode >= spv::OpGroupNonUniformElect &&
                          operation.opcode <= spv::OpGroupNonUniformQuadSwap) ||
                         operation.opcode == spv::OpGroupNonUniformRotateKHR;
  return compute_without_scope(operation.after(has_scope ? 1 : 0));
}

}  // namespace plait::compiler::spirv
