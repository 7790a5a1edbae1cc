// Barriers, atomics, copies between memories, and what a whole group or sub-group computes.
#include "base/error.hpp"
#include "compiler/frontend/spirv/kernels/function.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

struct Combiner {
  const char* name;
  bool is_signed = false;
};

const std::map<spv::Op, Combiner> combiners{
    {spv::OpGroupIAdd, {"add"}}, {spv::OpGroupFAdd, {"add"}},       {spv::OpGroupFMin, {"min"}},
    {spv::OpGroupUMin, {"min"}}, {spv::OpGroupSMin, {"min", true}}, {spv::OpGroupFMax, {"max"}},
    {spv::OpGroupUMax, {"max"}}, {spv::OpGroupSMax, {"max", true}}};

// A kernel may compute its scopes and semantics. The strongest then serves for all.
uint64_t known_or(FunctionScope& scope, Id id, uint64_t strongest) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(scope.scalar(id));
  return known != nullptr ? known->getZExtValue() : strongest;
}

struct Ordering {
  llvm::AtomicOrdering order;
  llvm::SyncScope::ID scope;
  bool leaves_group;
};

// Of the memory scope at `at`, and the semantics after it.
Ordering read_ordering(FunctionScope& scope, const Instruction& instruction, size_t at,
                       bool is_local = false) {
  const uint64_t reach = known_or(scope, instruction[at], spv::ScopeCrossDevice);
  const uint64_t semantics = known_or(scope, instruction[at + 1], UINT32_MAX);
  const bool is_global = is_atomic(instruction.opcode)
                             ? !is_local
                             : (semantics & spv::MemorySemanticsCrossWorkgroupMemoryMask) != 0;
  const bool leaves_group = is_global && reach <= spv::ScopeDevice;
  const char* name = leaves_group ? "device" : "workgroup";
  return {ordering_of(semantics), scope.builder.getContext().getOrInsertSyncScopeID(name),
          leaves_group};
}

void meet(llvm::IRBuilderBase& builder, bool is_sub_group) {
  call_library(builder, builder.getVoidTy(), is_sub_group ? "sub_group_barrier" : "barrier",
               {{builder.getInt32(0)}});
}

bool is_for_sub_group(FunctionScope& scope, Id execution) {
  return known_or(scope, execution, spv::ScopeWorkgroup) == spv::ScopeSubgroup;
}

Scalars atomic(FunctionScope& scope, const Instruction& instruction) {
  Scalar address = scope.scalar(instruction[0]);
  const bool is_local = address->getType()->getPointerAddressSpace() == address_space::local;
  const Ordering ordering = read_ordering(scope, instruction, 1, is_local);
  return emit_atomic(
      scope.builder, instruction,
      {address, scope.pointee(instruction[0]).scalar, ordering.order, ordering.scope},
      [&](Id id) { return scope.scalar(id); });
}

// Only the size of an element matters, so the overloads for unsigned integers serve all types.
Scalars copy_async(FunctionScope& scope, const Operation& operation) {
  llvm::IRBuilderBase& builder = scope.builder;
  if (is_for_sub_group(scope, operation.literal(0))) unsupported("a copy by a sub-group");
  const uint64_t bytes = scope.pointee(operation.literal(1)).natural_size;
  if (!llvm::isPowerOf2_64(bytes)) malformed("OpGroupAsyncCopy copies other than numbers");
  llvm::Type* element = builder.getIntNTy(std::min<uint64_t>(bytes, 8) * 8);
  if (bytes > 8) element = llvm::FixedVectorType::get(element, bytes / 8);
  const auto pointer = [&](size_t index, std::string_view pointee) -> LibraryArgument {
    Scalar address = scope.scalar(operation.literal(index));
    if (!address->getType()->isPointerTy()) malformed("OpGroupAsyncCopy needs pointers");
    return {address, false,
            fmt::format("PU3AS{}{}", address->getType()->getPointerAddressSpace(), pointee)};
  };
  const auto size = [&](size_t index) -> LibraryArgument {
    return {builder.CreateZExt(scope.scalar(operation.literal(index)), builder.getInt64Ty())};
  };
  llvm::Type* event = llvm::TargetExtType::get(builder.getContext(), "spirv.Event");
  const std::string mangled = mangle(element, false);
  call_library(builder, event, "async_work_group_strided_copy",
               {pointer(1, mangled),
                pointer(2, bytes > 8 ? "KS_" : "K" + mangled),
                size(3),
                size(4),
                {llvm::Constant::getNullValue(event), false, "9ocl_event"}});
  return operation[5];
}

// The library's work-group functions have no narrow integers, and none has Booleans.
Scalars on_components(const Operation& operation, const std::string& name, bool is_signed,
                      llvm::ArrayRef<LibraryArgument> more = {}) {
  llvm::IRBuilderBase& builder = operation.builder;
  return operation.each([&](Scalar component) {
    llvm::Type* type = component->getType();
    const bool widens = type->isIntegerTy() && type->getIntegerBitWidth() < 32;
    llvm::SmallVector<LibraryArgument> arguments{
        {widens ? builder.CreateIntCast(component, builder.getInt32Ty(), is_signed) : component,
         is_signed}};
    llvm::append_range(arguments, more);
    Scalar result = call_library(builder, arguments[0].value->getType(), name, arguments);
    if (!widens) return result;
    // The identity of a wider minimum or maximum does not fit.
    if (is_signed && type->getIntegerBitWidth() > 1)
      return convert(builder, result, {type, true, true, true});
    return builder.CreateTrunc(result, type);
  });
}

Scalars compute_in_group(FunctionScope& scope, const Operation& scoped) {
  llvm::IRBuilderBase& builder = scope.builder;
  const bool is_sub_group = is_for_sub_group(scope, scoped.literal(0));
  const std::string prefix = is_sub_group ? "sub_group_" : "work_group_";
  const Operation operation = scoped.after(1);
  if (operation.opcode == spv::OpGroupAll || operation.opcode == spv::OpGroupAny) {
    return on_components(operation, prefix + (operation.opcode == spv::OpGroupAll ? "all" : "any"),
                         true);
  }
  if (operation.opcode == spv::OpGroupBroadcast) {
    llvm::SmallVector<LibraryArgument> source;
    for (Scalar id : operation[1]) {
      if (!id->getType()->isIntegerTy()) malformed("OpGroupBroadcast needs a local id");
      source.push_back({builder.CreateZExtOrTrunc(id, builder.getIntNTy(is_sub_group ? 32 : 64))});
    }
    return on_components(operation, prefix + "broadcast", false, source);
  }
  constexpr std::array forms{"reduce_", "scan_inclusive_", "scan_exclusive_"};
  if (operation.literal(0) >= forms.size()) unsupported("a clustered operation of a whole group");
  const Combiner& combiner = combiners.at(operation.opcode);
  return on_components(operation.after(1), prefix + forms[operation.literal(0)] + combiner.name,
                       combiner.is_signed);
}

Scalars shuffle_pair(const Operation& operation, std::string_view name) {
  return operation.each([&](Scalar first, Scalar second, Scalar delta) {
    return call_library(operation.builder, first->getType(), name, {{first}, {second}, {delta}});
  });
}

}  // namespace

std::string block_function(std::string_view verb, size_t count) {
  return fmt::format("intel_sub_group_block_{}{}", verb, count > 1 ? std::to_string(count) : "");
}

std::optional<Scalars> translate_barrier_or_atomic(FunctionScope& scope,
                                                   const Instruction& instruction) {
  if (is_atomic(instruction.opcode)) return atomic(scope, instruction);
  const auto fence = [&](const Ordering& ordering) {
    if (ordering.order != llvm::AtomicOrdering::Monotonic)
      scope.builder.CreateFence(ordering.order, ordering.scope);
  };
  if (instruction.opcode == spv::OpMemoryBarrier) {
    fence(read_ordering(scope, instruction, 0));
  } else if (instruction.opcode == spv::OpControlBarrier) {
    const Ordering ordering = read_ordering(scope, instruction, 1);
    if (ordering.leaves_group) fence(ordering);
    meet(scope.builder, is_for_sub_group(scope, instruction[0]));
    if (ordering.leaves_group) fence(ordering);
  } else if (instruction.opcode == spv::OpGroupWaitEvents) {
    meet(scope.builder, is_for_sub_group(scope, instruction[0]));
  } else {
    return std::nullopt;
  }
  return Scalars{};
}

std::optional<Scalars> compute_collective(FunctionScope& scope, const Operation& operation) {
  llvm::IRBuilderBase& builder = scope.builder;
  if (operation.opcode >= spv::OpGroupAll && operation.opcode <= spv::OpGroupSMax) {
    return compute_in_group(scope, operation);
  }
  switch (operation.opcode) {
    case spv::OpGroupAsyncCopy:
      return copy_async(scope, operation);
    case spv::OpSubgroupShuffleDownINTEL:
      return shuffle_pair(operation, "intel_sub_group_shuffle_down");
    case spv::OpSubgroupShuffleUpINTEL:
      return shuffle_pair(operation, "intel_sub_group_shuffle_up");
    case spv::OpSubgroupBlockReadINTEL:
    case spv::OpSubgroupBlockWriteINTEL:
      break;
    default:
      return std::nullopt;
  }
  const bool reads = operation.opcode == spv::OpSubgroupBlockReadINTEL;
  const Type& type = reads ? operation.type : operation.type_of(1);
  Scalar address = scope.scalar(operation.literal(0));
  if (address->getType() != builder.getPtrTy(address_space::global) ||
      type.kind > Type::Kind::Vector || type.scalar != builder.getInt32Ty()) {
    unsupported("a block access to other than words in global memory");
  }
  if (reads) {
    return from_vector(builder, call_library(builder, passed_type(builder.getContext(), type),
                                             block_function("read", type.scalar_count),
                                             {{address, false, "PU3AS1Kj"}}));
  }
  call_library(builder, builder.getVoidTy(), block_function("write", type.scalar_count),
               {{address, false, "PU3AS1j"}, {to_vector(builder, operation[1])}});
  return Scalars{};
}

}  // namespace plait::compiler::spirv
