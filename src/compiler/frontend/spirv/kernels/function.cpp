#include "compiler/frontend/spirv/kernels/function.hpp"

#include "base/error.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

// Those of three components take the axis.
const std::map<uint32_t, const char*> built_in_variables{
    {spv::BuiltInGlobalInvocationId, "get_global_id"},
    {spv::BuiltInLocalInvocationId, "get_local_id"},
    {spv::BuiltInWorkgroupId, "get_group_id"},
    {spv::BuiltInGlobalSize, "get_global_size"},
    {spv::BuiltInWorkgroupSize, "get_local_size"},
    {spv::BuiltInEnqueuedWorkgroupSize, "get_enqueued_local_size"},
    {spv::BuiltInNumWorkgroups, "get_num_groups"},
    {spv::BuiltInGlobalOffset, "get_global_offset"},
    {spv::BuiltInGlobalLinearId, "get_global_linear_id"},
    {spv::BuiltInLocalInvocationIndex, "get_local_linear_id"},
    {spv::BuiltInWorkDim, "get_work_dim"},
    {spv::BuiltInSubgroupSize, "get_sub_group_size"},
    {spv::BuiltInSubgroupMaxSize, "get_max_sub_group_size"},
    {spv::BuiltInNumSubgroups, "get_num_sub_groups"},
    {spv::BuiltInNumEnqueuedSubgroups, "get_enqueued_num_sub_groups"},
    {spv::BuiltInSubgroupId, "get_sub_group_id"},
    {spv::BuiltInSubgroupLocalInvocationId, "get_sub_group_local_id"},
    {spv::BuiltInSubgroupEqMask, "get_sub_group_eq_mask"},
    {spv::BuiltInSubgroupGeMask, "get_sub_group_ge_mask"},
    {spv::BuiltInSubgroupGtMask, "get_sub_group_gt_mask"},
    {spv::BuiltInSubgroupLeMask, "get_sub_group_le_mask"},
    {spv::BuiltInSubgroupLtMask, "get_sub_group_lt_mask"}};

Scalars ask_built_in(llvm::IRBuilderBase& builder, llvm::StringRef name, uint64_t count) {
  if (name.ends_with("_mask")) {
    return from_vector(
        builder,
        call_library(builder, llvm::FixedVectorType::get(builder.getInt32Ty(), 4), name, {}));
  }
  if (count != 3) {
    return {
        call_library(builder, builder.getIntNTy(name.ends_with("linear_id") ? 64 : 32), name, {})};
  }
  Scalars axes;
  for (unsigned axis = 0; axis < 3; ++axis) {
    axes.push_back(call_library(builder, builder.getInt64Ty(), name, {{builder.getInt32(axis)}}));
  }
  return axes;
}

// Each function has a copy of its own, which dissolves into the calls.
Scalar create_built_in(FunctionScope& scope, const Instruction& variable, uint32_t which) {
  const auto name = built_in_variables.find(which);
  if (name == built_in_variables.end()) unsupported(fmt::format("the built-in variable {}", which));
  const Type& type = scope.declarations.pointee(variable);
  Scalars value = ask_built_in(scope.builder, name->second, type.scalar_count);
  if (value.size() != type.scalar_count || type.scalar == nullptr || !type.scalar->isIntegerTy()) {
    malformed("a built-in variable has the wrong type");
  }
  for (Scalar& it : value) it = scope.builder.CreateZExtOrTrunc(it, type.scalar);
  llvm::AllocaInst* copy = allocate(scope.builder, type);
  store(scope.builder, type, value, copy, copy->getAlign());
  return scope.builder.CreateAddrSpaceCast(copy, scope.declarations.type(variable.type).scalar);
}

llvm::FastMathFlags allowed_flags(const Program& program, Id result) {
  const Binary& binary = program.declarations.binary();
  const uint32_t mode = binary.decoration(result, spv::DecorationFPFastMathMode).value_or(0);
  llvm::FastMathFlags flags;
  flags.setNoNaNs((mode & spv::FPFastMathModeNotNaNMask) != 0);
  flags.setNoInfs((mode & spv::FPFastMathModeNotInfMask) != 0);
  flags.setNoSignedZeros((mode & spv::FPFastMathModeNSZMask) != 0);
  flags.setAllowReciprocal((mode & spv::FPFastMathModeAllowRecipMask) != 0);
  if ((mode & spv::FPFastMathModeFastMask) != 0) flags.setFast();
  flags |= program.flags;
  if (binary.decoration(result, spv::DecorationNoContraction)) flags.setAllowContract(false);
  return flags;
}

}  // namespace

llvm::Type* passed_type(llvm::LLVMContext& context, const Type& type) {
  if (type.kind == Type::Kind::Void) return llvm::Type::getVoidTy(context);
  if (type.kind == Type::Kind::Scalar) return type.scalar;
  if (type.kind == Type::Kind::Vector) return llvm::FixedVectorType::get(type.scalar, type.length);
  llvm::SmallVector<llvm::Type*> types;
  for (const Scalar zero : zeros(type)) types.push_back(zero->getType());
  return llvm::StructType::get(context, types);
}

Scalar pack(llvm::IRBuilderBase& builder, const Value& value) {
  if (value.type->kind == Type::Kind::Void) return nullptr;
  if (value.type->kind <= Type::Kind::Vector) return to_vector(builder, value.scalars);
  Scalar packed = llvm::PoisonValue::get(passed_type(builder.getContext(), *value.type));
  for (const auto [index, scalar] : llvm::enumerate(value.scalars)) {
    packed = builder.CreateInsertValue(packed, scalar, index);
  }
  return packed;
}

Scalars unpack(llvm::IRBuilderBase& builder, Scalar packed) {
  const llvm::Type* type = packed->getType();
  if (type->isVoidTy()) return {};
  if (!type->isStructTy()) return from_vector(builder, packed);
  Scalars scalars;
  for (const unsigned index : llvm::seq(type->getStructNumElements())) {
    scalars.push_back(builder.CreateExtractValue(packed, index));
  }
  return scalars;
}

const Value& FunctionScope::value(Id id) {
  if (const auto known = values_.find(id); known != values_.end()) return known->second;
  const Instruction& declaration = binary()[id];
  const std::optional<uint32_t> built_in = declaration.opcode == spv::OpVariable
                                               ? binary().decoration(id, spv::DecorationBuiltIn)
                                               : std::nullopt;
  if (!built_in && declaration.opcode != spv::OpConstantSampler) return declarations.constant(id);

  const llvm::IRBuilderBase::InsertPointGuard restore(builder);
  llvm::BasicBlock& first = builder.GetInsertBlock()->getParent()->getEntryBlock();
  builder.SetInsertPoint(&first, first.begin());
  define(declaration, {built_in ? create_built_in(*this, declaration, *built_in)
                                : create_sampler(*this, declaration)});
  return values_.at(id);
}

Scalar FunctionScope::scalar(Id id) {
  const Scalars& scalars = value(id).scalars;
  if (scalars.size() != 1) malformed(fmt::format("%{} is not a scalar", id));
  return scalars.front();
}

void FunctionScope::define(const Instruction& instruction, Scalars scalars) {
  const Type& type = declarations.type(instruction.type);
  const auto are_alike = [](Scalar a, Scalar b) { return a->getType() == b->getType(); };
  if (!llvm::equal(scalars, zeros(type), are_alike)) {
    malformed("the result of " + name_of(instruction.opcode) + " does not fit its type");
  }
  values_[instruction.result] = {&type, std::move(scalars)};
}

Scalars FunctionScope::call(const Instruction& instruction) {
  llvm::SmallVector<Scalar> arguments;
  for (const Id id : instruction.operands.subspan(1)) arguments.push_back(pack(builder, value(id)));
  llvm::Function* callee = program.functions.at(instruction[0]);
  llvm::CallInst* made = builder.CreateCall(callee, arguments);
  made->setCallingConv(callee->getCallingConv());
  return unpack(builder, made);
}

Scalars FunctionScope::compute_value(const Instruction& instruction) {
  static const Type nothing;
  const auto find = [&](Id id) -> const Value& { return value(id); };
  const Operation operation{builder, instruction.opcode,
                            instruction.type != 0 ? declarations.type(instruction.type) : nothing,
                            instruction.operands, find};
  const llvm::IRBuilderBase::FastMathFlagGuard restore(builder);
  builder.setFastMathFlags(allowed_flags(program, instruction.result));
  if (instruction.opcode == spv::OpExtInst) {
    if (instruction.extended_set != SPV_EXT_INST_TYPE_OPENCL_STD) {
      unsupported(fmt::format("the instruction set '{}'", binary()[instruction[0]].text_at(0)));
    }
    return compute_opencl_function(*this, instruction[1], operation.after(2));
  }
  std::optional<Scalars> result = compute_address(declarations, operation);
  if (!result) result = compute_number(*this, operation, instruction.result);
  if (!result) result = compute_collective(*this, operation);
  if (!result) result = compute_image(*this, operation);
  if (!result) result = compute_sub_group(operation);
  return result ? *std::move(result) : compute(operation);
}

void FunctionScope::translate(const Instruction& instruction) {
  if (instruction.opcode == spv::OpUndef) return;  // It is looked up as a constant.
  std::optional<Scalars> result;
  if (instruction.opcode == spv::OpFunctionCall) result = call(instruction);
  if (!result) result = translate_memory(*this, instruction);
  if (!result) result = translate_barrier_or_atomic(*this, instruction);
  if (!result) result = compute_value(instruction);
  if (instruction.result != 0) define(instruction, *std::move(result));
}

}  // namespace plait::compiler::spirv
