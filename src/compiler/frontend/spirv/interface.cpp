#include "compiler/frontend/spirv/interface.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"

namespace plait::compiler::spirv {
namespace {

// These are above any device's limits.
constexpr uint64_t most_push_bytes = 4096;
constexpr uint64_t most_invocations = 1 << 16;
constexpr uint64_t most_shared_bytes = uint64_t{1} << 30;
constexpr uint64_t longest_private_array = 1 << 28;

constexpr uint32_t word_bytes = 4;
constexpr uint32_t address_bytes = 8;

void append(KernelInfo& kernel, Parameter parameter) {
  parameter.offset = round_up(kernel.argument_bytes, parameter.size);
  kernel.argument_bytes = parameter.offset + parameter.size;
  kernel.parameters.push_back(std::move(parameter));
}

// A constant that is declared to be WorkgroupSize overrides the execution modes.
Size3 declared_local_size(Declarations& declarations) {
  const Binary& binary = declarations.binary();
  Size3 size{};
  for (const Instruction& it : binary.instructions()) {
    if (is_constant(it) &&
        binary.decoration(it.result, spv::DecorationBuiltIn) == spv::BuiltInWorkgroupSize) {
      for (auto [extent, scalar] : llvm::zip(size, declarations.constant(it.result).scalars)) {
        if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(scalar))
          extent = number->getZExtValue();
      }
    }
    const bool is_mode = it.opcode == spv::OpExecutionMode || it.opcode == spv::OpExecutionModeId;
    if (!is_mode || it[0] != binary.entry_point()) continue;
    if (it[1] == spv::ExecutionModeLocalSize) size = {it[2], it[3], it[4]};
    if (it[1] == spv::ExecutionModeLocalSizeId) {
      size = {declarations.integer(it[2]), declarations.integer(it[3]),
              declarations.integer(it[4])};
    }
  }
  return size;
}

Size3 local_size(Declarations& declarations) {
  const Size3 size = declared_local_size(declarations);
  if (std::ranges::max(size) > most_invocations || volume(size) > most_invocations ||
      volume(size) == 0) {
    fail(ErrorKind::InvalidArgument,
         "The shader's local size is {}, and must hold from 1 to {} invocations. Specialization "
         "constants are raw bytes, so one that sets it must be given as an integer.",
         fmt::join(size, " x "), most_invocations);
  }
  return size;
}

// Kompute's constants are floats by default. As a length, the bits of one crash Vulkan drivers.
void check_private_lengths(Declarations& declarations) {
  const Binary& binary = declarations.binary();
  for (const Instruction& it : binary.instructions()) {
    if (it.opcode != spv::OpVariable) continue;
    if (it[0] != spv::StorageClassFunction && it[0] != spv::StorageClassPrivate) continue;
    for (const Instruction* type = &binary[binary[it.type][1]]; type->opcode == spv::OpTypeArray;
         type = &binary[(*type)[0]]) {
      if (binary[(*type)[1]].opcode != spv::OpSpecConstant) continue;
      if (const uint64_t length = declarations.integer((*type)[1]);
          length > longest_private_array) {
        fail(ErrorKind::InvalidArgument,
             "The array '{}' would have {} elements. Specialization constants are raw bytes, so "
             "one that sets a length must be given as an integer.",
             binary.name(it.result), length);
      }
    }
  }
}

ResourceKind kind_of(const Binary& binary, const Instruction& variable) {
  const Instruction& type = binary[binary[variable.type][1]];
  if (type.opcode == spv::OpTypeArray || type.opcode == spv::OpTypeRuntimeArray) {
    unsupported(fmt::format("an array of descriptors ('{}')", binary.name(variable.result)));
  }
  if (variable[0] != spv::StorageClassUniformConstant) {
    const bool is_storage = variable[0] == spv::StorageClassStorageBuffer ||
                            binary.decoration(type.result, spv::DecorationBufferBlock);
    return is_storage ? ResourceKind::StorageBuffer : ResourceKind::UniformBuffer;
  }
  constexpr uint32_t without_sampler = 2;
  if (type.opcode != spv::OpTypeImage || type[1] != spv::Dim2D || type[3] != 0 || type[4] != 0 ||
      type[5] != without_sampler) {
    unsupported(
        fmt::format("a descriptor ('{}', {}) that is neither a buffer nor a plain "
                    "two-dimensional storage image",
                    binary.name(variable.result), name_of(type.opcode)));
  }
  return ResourceKind::StorageImage;
}

class Reflection {
 public:
  Reflection(Declarations& declarations, const Usage& usage)
      : declarations_(declarations), binary_(declarations.binary()), usage_(usage) {}

  Interface run() && {
    kernel_.name = "main";
    kernel_.required_local_size = local_size(declarations_);
    std::map<std::pair<uint32_t, uint32_t>, std::vector<const Instruction*>> descriptors;
    const Instruction* push_constants = nullptr;
    for (const auto& [id, writers] : usage_.writers) {
      const Instruction& variable = binary_[id];
      if (const auto binding = binary_.decoration(id, spv::DecorationBinding)) {
        const uint32_t set = binary_.decoration(id, spv::DecorationDescriptorSet).value_or(0);
        descriptors[{set, *binding}].push_back(&variable);
      }
      if (variable[0] == spv::StorageClassPushConstant) push_constants = &variable;
      if (variable[0] == spv::StorageClassWorkgroup) add_shared(variable);
    }
    for (const auto& [place, variables] : descriptors)
      add_resource(place.first, place.second, variables);
    shader_.push_offset = kernel_.argument_bytes;
    if (push_constants != nullptr) add_push_constants(*push_constants);
    kernel_.shader = std::move(shader_);
    return {std::move(kernel_), std::move(buffers_)};
  }

 private:
  void add_resource(uint32_t set, uint32_t binding, std::span<const Instruction* const> variables) {
    ShaderResource resource{set, binding, kind_of(binary_, *variables.front()),
                            static_cast<uint32_t>(kernel_.parameters.size())};
    // A device address may lead into any buffer.
    bool may_write =
        llvm::is_contained(binary_.capabilities(), spv::CapabilityPhysicalStorageBufferAddresses);
    for (const Instruction* variable : variables) {
      if (kind_of(binary_, *variable) != resource.kind) {
        fail(ErrorKind::InvalidBinary,
             "The shader uses binding {} of set {} as two kinds of descriptor.", binding, set);
      }
      buffers_[variable->result] = resource.parameter;
      may_write |= !usage_.writers.at(variable->result).empty();
      resource.least_bytes =
          std::max(resource.least_bytes, Layout{&declarations_.pointee(*variable), true}.extent());
    }
    shader_.resources.push_back(resource);
    append(kernel_, {.kind = ParameterKind::Buffer,
                     .size = address_bytes,
                     .may_write = may_write && resource.kind != ResourceKind::UniformBuffer,
                     .name = resource_name(*variables.front()),
                     .address_space = AddressSpace::Global});
  }

  // A block often has no instance name.
  std::string resource_name(const Instruction& variable) const {
    const std::string name = binary_.name(variable.result);
    return name.empty() ? binary_.name(binary_[variable.type][1]) : name;
  }

  void add_push_constants(const Instruction& variable) {
    const Layout block{&declarations_.pointee(variable), true};
    if (block.extent() > most_push_bytes) {
      fail(ErrorKind::Unsupported,
           "The shader has {} bytes of push constants, and the limit is {}.", block.extent(),
           most_push_bytes);
    }
    shader_.push_bytes = round_up(block.extent(), word_bytes);
    const size_t first = kernel_.parameters.size();
    for (uint32_t at = 0; at < shader_.push_bytes; at += word_bytes) {
      append(kernel_, {.size = word_bytes, .name = fmt::format("push_{}", at)});
    }
    const std::span words = std::span(kernel_.parameters).subspan(first);
    mark_integers(block, 0, words);
    // Kompute's push constants are floats by default, so that is how sizes often come.
    for (const Instruction* chain : usage_.floats_as_integers) {
      if ((*chain)[0] != variable.result || chain->operands.size() != 2) continue;
      words[block.offset_of(declarations_.integer((*chain)[1])) / word_bytes].is_integer = true;
    }
  }

  static void mark_integers(const Layout& layout, uint64_t offset, std::span<Parameter> words) {
    const Type& type = *layout.type;
    if (type.kind == Type::Kind::Scalar && type.scalar->isIntegerTy() && type.pointee == 0) {
      words[offset / word_bytes].is_integer = true;
      words[(offset + type.natural_size - 1) / word_bytes].is_integer = true;
    }
    for (uint64_t index = 0; index < std::min(type.part_count(), most_push_bytes); ++index) {
      mark_integers(layout.part(index), offset + layout.offset_of(index), words);
    }
  }

  void add_shared(const Instruction& variable) {
    const Type& type = declarations_.pointee(variable);
    if (type.natural_size > most_shared_bytes) {
      fail(ErrorKind::OutOfResources,
           "The shared variable '{}' takes {} bytes, which is more than any device has.",
           binary_.name(variable.result), type.natural_size);
    }
    kernel_.static_local_bytes =
        round_up(kernel_.static_local_bytes, variable_alignment(type)) + type.natural_size;
  }

  Declarations& declarations_;
  const Binary& binary_;
  const Usage& usage_;
  KernelInfo kernel_;
  ShaderInterface shader_;
  std::map<Id, uint32_t> buffers_;
};

}  // namespace

Interface reflect(Declarations& declarations, const Usage& usage) {
  check_private_lengths(declarations);
  return Reflection(declarations, usage).run();
}

void add_hidden_parameters(KernelInfo& kernel, const Usage& usage) {
  for (const ShaderResource& resource : kernel.shader->resources) {
    Parameter size{.role = ParameterRole::BufferSize,
                   .size = sizeof(uint64_t),
                   .describes = resource.parameter,
                   .is_integer = true,
                   .name = kernel.parameters[resource.parameter].name + "_size"};
    if (resource.kind == ResourceKind::StorageImage) {
      // In two halves, so that a variant can know the format even if the size keeps changing.
      size.role = ParameterRole::ImageShape;
      kernel.argument_bytes = round_up(kernel.argument_bytes, sizeof(ImageShape));
      append(kernel, size);
    }
    append(kernel, size);
  }
  if (!usage.prints) return;
  append(kernel, {.kind = ParameterKind::Buffer,
                  .role = ParameterRole::PrintBuffer,
                  .size = address_bytes,
                  .may_write = true,
                  .address_space = AddressSpace::Global});
}

uint64_t variable_alignment(const Type& type) {
  return type.natural_size >= widest_alignment ? widest_alignment : type.natural_alignment;
}

}  // namespace plait::compiler::spirv
