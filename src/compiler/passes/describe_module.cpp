#include "compiler/passes/describe_module.hpp"

#include "base/error.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/addresses.hpp"
#include "compiler/passes/check_executable.hpp"
#include "compiler/passes/collectives.hpp"
#include "compiler/passes/kernel_ir.hpp"
#include "compiler/passes/lower_images.hpp"
#include "compiler/passes/lower_printf.hpp"
#include "compiler/passes/may_write.hpp"
#include "compiler/passes/program_variables.hpp"

namespace plait::compiler {
namespace {

constexpr uint32_t pointer_slot_bytes = 8;

llvm::StringRef declared(const llvm::Argument& argument, llvm::StringRef what) {
  const llvm::MDNode* list = argument.getParent()->getMetadata(what);
  if (list == nullptr) return "";
  return llvm::cast<llvm::MDString>(list->getOperand(argument.getArgNo()))->getString();
}

uint64_t number_at(const llvm::MDNode& node, unsigned index) {
  return llvm::mdconst::extract<llvm::ConstantInt>(node.getOperand(index))->getZExtValue();
}

std::optional<Size3> size_attribute(const llvm::Function& kernel, llvm::StringRef name) {
  const llvm::MDNode* node = kernel.getMetadata(name);
  if (node == nullptr) return std::nullopt;
  return Size3{number_at(*node, 0), number_at(*node, 1), number_at(*node, 2)};
}

std::string hinted_type(const llvm::MDNode& hint) {
  const llvm::Type* type = llvm::cast<llvm::ValueAsMetadata>(hint.getOperand(0))->getType();
  const unsigned size_class = llvm::Log2_32(std::clamp(type->getScalarSizeInBits() / 8, 1U, 8U));
  constexpr std::array integers{"char", "short", "int", "long"};
  constexpr std::array floats{"", "half", "float", "double"};
  std::string name = floats[size_class];
  if (type->isIntOrIntVectorTy()) {
    name = std::string(number_at(hint, 1) != 0 ? "" : "u") + integers[size_class];
  }
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? name + std::to_string(vector->getNumElements()) : name;
}

std::string spell_attributes(const llvm::Function& kernel) {
  std::vector<std::string> attributes;
  for (const char* name : {"reqd_work_group_size", "work_group_size_hint"}) {
    if (const std::optional<Size3> size = size_attribute(kernel, name)) {
      attributes.push_back(fmt::format("{}({})", name, fmt::join(*size, ",")));
    }
  }
  if (const llvm::MDNode* hint = kernel.getMetadata("vec_type_hint")) {
    attributes.push_back(fmt::format("vec_type_hint({})", hinted_type(*hint)));
  }
  if (const llvm::MDNode* size = kernel.getMetadata("intel_reqd_sub_group_size")) {
    attributes.push_back(fmt::format("intel_reqd_sub_group_size({})", number_at(*size, 0)));
  }
  return fmt::format("{}", fmt::join(attributes, " "));
}

void append(KernelInfo& kernel, Parameter parameter, uint64_t size, uint64_t alignment) {
  const uint64_t offset = round_up(kernel.argument_bytes, alignment);
  if (offset + size > INT32_MAX) {
    fail(ErrorKind::BuildFailed, "error: the parameters of kernel '{}' take more than {} bytes\n",
         kernel.name, INT32_MAX);
  }
  parameter.offset = offset;
  parameter.size = size;
  kernel.argument_bytes = offset + size;
  kernel.parameters.push_back(std::move(parameter));
}

void append_parameter(KernelInfo& kernel, const llvm::Argument& argument) {
  const llvm::StringRef qualifiers = declared(argument, "kernel_arg_type_qual");
  Parameter parameter{.name = declared(argument, "kernel_arg_name").str(),
                      .type_name = declared(argument, "kernel_arg_type").str(),
                      .is_const = qualifiers.contains("const"),
                      .is_restrict = qualifiers.contains("restrict"),
                      .is_volatile = qualifiers.contains("volatile")};
  llvm::Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
  parameter.is_fixed = parameter.is_sampler = is_sampler(*type);
  parameter.image = as_image(*type);
  if (parameter.image) {
    parameter.kind = ParameterKind::Buffer;
    parameter.address_space = AddressSpace::Global;
    parameter.may_write = parameter.image->access != ImageAccess::Read;
  }
  if (parameter.image || parameter.is_sampler) {
    return append(kernel, std::move(parameter), pointer_slot_bytes, pointer_slot_bytes);
  }
  if (!type->isPointerTy()) {
    const llvm::DataLayout& layout = argument.getParent()->getDataLayout();
    parameter.is_integer = type->isIntegerTy();
    append(kernel, std::move(parameter), layout.getTypeAllocSize(type),
           argument.getParamAlign().value_or(layout.getABITypeAlign(type)).value());
    return;
  }
  const unsigned space = type->getPointerAddressSpace();
  parameter.kind = space == address_space::local ? ParameterKind::Local : ParameterKind::Buffer;
  parameter.address_space = space == address_space::local      ? AddressSpace::Local
                            : space == address_space::constant ? AddressSpace::Constant
                                                               : AddressSpace::Global;
  parameter.may_write = parameter.address_space == AddressSpace::Global && may_write(argument);
  append(kernel, std::move(parameter), pointer_slot_bytes, pointer_slot_bytes);
}

void append_image_layouts(KernelInfo& kernel) {
  for (uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    if (!kernel.parameters[index].image) continue;
    kernel.parameters[index].image->layout = kernel.parameters.size();
    for (unsigned word = 0; word < kernel.parameters[index].image->layout_words(); ++word) {
      append(kernel,
             {.role = ParameterRole::ImageLayout,
              .describes = index,
              .is_integer = word != ImageLayout::Format,
              .is_fixed = word == ImageLayout::Format},
             sizeof(uint32_t), sizeof(uint32_t));
    }
  }
}

bool has_inline_assembly(const llvm::Function& function) {
  return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    return call != nullptr && call->isInlineAsm();
  });
}

bool concerns_groups(const llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  return function.isDeclaration() && (name.contains("get_local") || name.contains("_local_size") ||
                                      name.contains("group") || name.contains("barrier"));
}

void append_hidden_buffer(KernelInfo& kernel, ParameterRole role) {
  append(kernel,
         {.kind = ParameterKind::Buffer,
          .role = role,
          .may_write = true,
          .address_space = AddressSpace::Global},
         pointer_slot_bytes, pointer_slot_bytes);
}

uint32_t required_sub_group_size(const llvm::Function& kernel) {
  const llvm::MDNode* node = kernel.getMetadata("intel_reqd_sub_group_size");
  if (node == nullptr) return 0;
  if (!llvm::is_contained(sub_group_sizes, number_at(*node, 0))) {
    fail(ErrorKind::BuildFailed,
         "error: kernel '{}' requires sub-groups of {}, which is not one of {}\n",
         kernel.getName().str(), number_at(*node, 0), fmt::join(sub_group_sizes, ", "));
  }
  return number_at(*node, 0);
}

void describe_kernel(llvm::Function& function, const ProgramVariables& variables, Module& module) {
  KernelInfo& kernel = module.kernels.emplace_back();
  kernel.name = function.getName();
  kernel.required_local_size = size_attribute(function, "reqd_work_group_size");
  kernel.uses_addresses = uses_addresses(function);
  kernel.required_sub_group_size = required_sub_group_size(function);
  kernel.allows_uneven_groups =
      function.getFnAttribute(uniform_groups_attribute).getValueAsString() == "false";
  kernel.attributes = spell_attributes(function);
  for (const llvm::Argument& argument : function.args()) append_parameter(kernel, argument);
  append_image_layouts(kernel);

  const llvm::DataLayout& layout = function.getDataLayout();
  bool prints = false;
  bool has_collectives = false;
  bool has_variables = false;
  kernel.uses_groups = false;
  for (const llvm::GlobalObject* object : reachable_from(function)) {
    if (const auto* callee = llvm::dyn_cast<llvm::Function>(object)) {
      module.has_inline_ptx |= has_inline_assembly(*callee);
      prints |= is_printf(*callee);
      has_collectives |= is_collective(*callee);
      kernel.uses_groups |= concerns_groups(*callee);
      kernel.uses_intel_shuffles |= callee->getName().contains("intel_sub_group_shuffle");
    } else if (object->getAddressSpace() == address_space::local) {
      const llvm::Align alignment = object->getPointerAlignment(layout);
      kernel.static_local_bytes = llvm::alignTo(kernel.static_local_bytes, alignment) +
                                  layout.getTypeAllocSize(object->getValueType());
    } else {
      has_variables |= variables.contains(*object);
    }
  }
  if (has_collectives) {
    kernel.static_local_bytes = round_up(kernel.static_local_bytes, 16) + collective_bytes(kernel);
  }
  // Local arguments begin at an aligned place after the variables, and the gap counts too.
  if (std::ranges::count(kernel.parameters, ParameterKind::Local, &Parameter::kind) != 0) {
    kernel.static_local_bytes = round_up(kernel.static_local_bytes, memory_alignment);
  }
  if (has_variables) append_hidden_buffer(kernel, ParameterRole::Variables);
  if (prints) append_hidden_buffer(kernel, ParameterRole::PrintBuffer);
}

}  // namespace

std::shared_ptr<Module> describe_module(llvm::Module& ir, ModuleStage stage, std::string options,
                                        Bytes bitcode) {
  const Digest digest = Digest::of(bitcode).with(options).with(static_cast<int>(stage));
  auto module =
      std::make_shared<Module>(Module{stage, std::move(options), std::move(bitcode), digest});
  if (stage != ModuleStage::Executable) return module;

  check_executable(ir);
  module->print_strings = print_strings(ir);
  promote_pointer_variables(ir);
  const ProgramVariables variables(ir);
  module->variable_bytes = variables.bytes();
  module->has_constructors = !constructors_of(ir).empty();
  for (llvm::Function& function : ir) {
    if (is_kernel(function)) describe_kernel(function, variables, *module);
  }
  return module;
}

}  // namespace plait::compiler
