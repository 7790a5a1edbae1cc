// Where the variables of each storage class live.
#include "base/error.hpp"
#include "compiler/frontend/spirv/frame.hpp"
#include "compiler/frontend/spirv/library.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

const std::map<uint32_t, Query> queries{{spv::BuiltInGlobalInvocationId, Query::GlobalId},
                                        {spv::BuiltInLocalInvocationId, Query::LocalId},
                                        {spv::BuiltInWorkgroupId, Query::GroupId},
                                        {spv::BuiltInNumWorkgroups, Query::GroupCount},
                                        {spv::BuiltInWorkgroupSize, Query::LocalSize}};

const std::map<uint32_t, const char*> input_functions{
    {spv::BuiltInSubgroupSize, "get_max_sub_group_size"},
    {spv::BuiltInNumSubgroups, "get_num_sub_groups"},
    {spv::BuiltInSubgroupId, "get_sub_group_id"},
    {spv::BuiltInSubgroupLocalInvocationId, "get_sub_group_local_id"},
    {spv::BuiltInSubgroupEqMask, "get_sub_group_eq_mask"},
    {spv::BuiltInSubgroupGeMask, "get_sub_group_ge_mask"},
    {spv::BuiltInSubgroupGtMask, "get_sub_group_gt_mask"},
    {spv::BuiltInSubgroupLeMask, "get_sub_group_le_mask"},
    {spv::BuiltInSubgroupLtMask, "get_sub_group_lt_mask"}};

Scalar local_index(llvm::IRBuilderBase& builder) {
  return builder.CreateTrunc(call_library(builder, builder.getInt64Ty(), "get_local_linear_id", {}),
                             builder.getInt32Ty());
}

// The queries for components that the shader does not read are dead code, and go.
Scalars input_value(llvm::IRBuilderBase& builder, uint32_t built_in, const Type& type) {
  if (built_in == spv::BuiltInLocalInvocationIndex) return {local_index(builder)};
  if (built_in == spv::BuiltInDeviceIndex) return {builder.getInt32(0)};
  Scalars scalars;
  if (const auto it = queries.find(built_in); it != queries.end()) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      scalars.push_back(
          builder.CreateTrunc(create_query(builder, it->second, axis), builder.getInt32Ty()));
    }
    return scalars;
  }
  const auto it = input_functions.find(built_in);
  if (it == input_functions.end()) unsupported(fmt::format("the built-in variable {}", built_in));
  llvm::Type* result = builder.getInt32Ty();
  if (type.kind == Type::Kind::Vector) result = llvm::FixedVectorType::get(result, 4);
  if (type.scalar != builder.getInt32Ty()) malformed("a built-in variable has the wrong type");
  return from_vector(builder, call_library(builder, result, it->second, {}));
}

Pointer create_input(Shader& shader, const Instruction& variable, const Type& type) {
  const auto built_in = shader.binary().decoration(variable.result, spv::DecorationBuiltIn);
  if (!built_in) malformed("a compute shader has an input that is not built in");
  const Scalars value = input_value(shader.builder, *built_in, type);
  if (value.size() != type.scalar_count) malformed("a built-in variable has the wrong type");
  Pointer pointer = shader.memory.allocate_private(type);
  shader.memory.store(pointer, value);
  return pointer;
}

Pointer bind_resource(Shader& shader, const Instruction& variable, const Type& type) {
  const uint32_t buffer = shader.interface.buffers.at(variable.result);
  Pointer pointer{.layout = {&type, true},
                  .base = shader.kernel.getArg(buffer),
                  .alignment = widest_alignment,
                  .bounds = Pointer::Bounds::Checked};
  Scalars hidden;
  for (const auto [index, parameter] : llvm::enumerate(shader.interface.kernel.parameters)) {
    const bool is_size =
        parameter.role == ParameterRole::BufferSize || parameter.role == ParameterRole::ImageShape;
    if (is_size && parameter.describes == buffer) hidden.push_back(shader.kernel.getArg(index));
  }
  if (type.kind == Type::Kind::Handle) {
    describe_image(shader, variable, hidden, pointer);
  } else {
    pointer.size = hidden.front();
  }
  return pointer;
}

// A private copy, which dissolves into the parameters unless an index is unknown.
Pointer create_push_constants(Shader& shader, const Type& type) {
  const ShaderInterface& interface = *shader.interface.kernel.shader;
  const Type words{.natural_size = interface.push_bytes, .natural_alignment = widest_alignment};
  Pointer block = shader.memory.allocate_private(words);
  block.layout = {&type, true};
  llvm::IRBuilderBase& builder = shader.builder;
  for (uint32_t word = 0; word < interface.push_bytes / sizeof(uint32_t); ++word) {
    builder.CreateStore(shader.kernel.getArg(interface.resources.size() + word),
                        builder.CreateConstInBoundsGEP1_32(builder.getInt32Ty(), block.base, word));
  }
  return block;
}

Pointer create_shared(Shader& shader, const Instruction& variable, const Type& type) {
  llvm::IRBuilderBase& builder = shader.builder;
  auto* bytes = llvm::ArrayType::get(builder.getInt8Ty(), type.natural_size);
  auto* global = new llvm::GlobalVariable(
      *shader.kernel.getParent(), bytes, false, llvm::GlobalValue::InternalLinkage,
      llvm::UndefValue::get(bytes), fmt::format("shared_{}", variable.result), nullptr, {},
      address_space::local);
  global->setAlignment(llvm::Align(variable_alignment(type)));
  Pointer pointer{.layout = {&type}, .base = global, .alignment = variable_alignment(type)};
  if (variable.operands.size() > 1) {
    shader.memory.only_if(builder.CreateIsNull(local_index(builder)), [&] {
      store_constant(shader, pointer, variable[1]);
      return Scalars{};
    });
    create_barrier(builder);
  }
  return pointer;
}

// glslang copies a constant array to a new variable wherever the shader indexes it.
std::optional<Id> only_value(const Shader& shader, const Instruction& variable) {
  const auto& writers = shader.usage.writers.at(variable.result);
  std::optional<Id> value;
  if (variable.operands.size() > 1) {
    if (writers.empty()) value = variable[1];
  } else if (writers.size() == 1 && writers[0]->opcode == spv::OpStore &&
             (*writers[0])[0] == variable.result) {
    value = (*writers[0])[1];
  }
  return value && is_constant(shader.binary()[*value]) ? value : std::nullopt;
}

Pointer create_private(Shader& shader, const Instruction& variable, const Type& type) {
  if (type.kind == Type::Kind::Handle) unsupported("a variable that holds a pointer or an image");
  if (const std::optional<Id> value = only_value(shader, variable);
      value && type.kind == Type::Kind::Array) {
    return shader.memory.constant_table(shader.declarations.constant(*value));
  }
  Pointer pointer = shader.memory.allocate_private(type);
  if (variable.operands.size() > 1) {
    store_constant(shader, pointer, variable[1]);
  } else if (type.scalar_count <= most_unrolled_scalars) {
    // In registers this is free, and an undefined value would let LLVM drop a bounds check.
    shader.memory.copy(pointer, std::nullopt);
  }
  return pointer;
}

Pointer place_variable(Shader& shader, const Instruction& variable) {
  const Type& type = shader.declarations.pointee(variable);
  if (shader.interface.buffers.contains(variable.result))
    return bind_resource(shader, variable, type);
  switch (variable[0]) {
    case spv::StorageClassInput:
      return create_input(shader, variable, type);
    case spv::StorageClassPushConstant:
      return create_push_constants(shader, type);
    case spv::StorageClassWorkgroup:
      return create_shared(shader, variable, type);
    case spv::StorageClassPrivate:
    case spv::StorageClassFunction:
      return create_private(shader, variable, type);
    default:
      unsupported(fmt::format("a variable ('{}') of storage class {}",
                              shader.binary().name(variable.result), variable[0]));
  }
}

}  // namespace

Pointer create_variable(Shader& shader, const Instruction& variable) {
  Pointer pointer = place_variable(shader, variable);
  pointer.is_volatile = pointer.address_space() == address_space::global &&
                        (shader.binary().decoration(variable.result, spv::DecorationCoherent) ||
                         shader.binary().decoration(variable.result, spv::DecorationVolatile));
  return pointer;
}

}  // namespace plait::compiler::spirv
