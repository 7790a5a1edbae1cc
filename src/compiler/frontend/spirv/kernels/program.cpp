#include "compiler/frontend/spirv/kernels/program.hpp"

#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "base/error.hpp"
#include "compiler/frontend/spirv/kernels/function.hpp"
#include "compiler/frontend/spirv/translate.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::spirv {
namespace {

using llvm::Constant;
using llvm::GlobalValue;

llvm::FastMathFlags flags_for(const opencl::CompileOptions& options) {
  const auto has = [&](const char* option) {
    return llvm::is_contained(options.clang_arguments, option);
  };
  llvm::FastMathFlags flags;
  if (has("-cl-fast-relaxed-math") || has("-cl-unsafe-math-optimizations")) flags.setFast();
  const bool is_finite = has("-cl-fast-relaxed-math") || has("-cl-finite-math-only");
  flags.setNoNaNs(is_finite);
  flags.setNoInfs(is_finite);
  flags.setAllowContract();
  return flags;
}

// Bytes, among which the pointers show: they decide which constants lie beside the variables.
llvm::Type* memory_type(llvm::LLVMContext& context, const Type& type) {
  const auto bytes = [&](uint64_t count) {
    return llvm::ArrayType::get(llvm::Type::getInt8Ty(context), count);
  };
  if (type.pointee != 0) return type.scalar;
  if (type.kind == Type::Kind::Array)
    return llvm::ArrayType::get(memory_type(context, *type.element), type.length);
  llvm::SmallVector<llvm::Type*> parts;
  uint64_t end = 0;
  for (const Member& member : type.members) {
    parts.append({bytes(member.natural_offset - end), memory_type(context, *member.type)});
    end = member.natural_offset + member.type->natural_size;
  }
  parts.push_back(bytes(type.natural_size - end));
  return parts.size() == 1 ? parts.front() : llvm::StructType::get(context, parts, true);
}

// The bytes of a constant, with its padding.
Constant* lay_out(llvm::LLVMContext& context, const Type& type,
                  llvm::ArrayRef<llvm::Value*> scalars) {
  llvm::Type* byte = llvm::Type::getInt8Ty(context);
  if (type.kind == Type::Kind::Scalar) {
    auto* scalar = llvm::cast<Constant>(scalars.front());
    return type.scalar->isIntegerTy(1) ? llvm::ConstantInt::get(byte, scalar->isNullValue() ? 0 : 1)
                                       : scalar;
  }
  llvm::SmallVector<Constant*> parts;
  uint64_t end = 0;
  const auto pad_to = [&](uint64_t offset) {
    if (offset > end)
      parts.push_back(Constant::getNullValue(llvm::ArrayType::get(byte, offset - end)));
  };
  for (uint64_t index = 0; type.scalar_count != 0 && index < type.part_count(); ++index) {
    const Type& part = type.part(index);
    const uint64_t offset = Layout{&type}.offset_of(index);
    pad_to(offset);
    parts.push_back(
        lay_out(context, part, scalars.slice(type.first_scalar(index), part.scalar_count)));
    end = offset + part.natural_size;
  }
  pad_to(type.natural_size);
  if (type.kind != Type::Kind::Array || parts.empty())
    return llvm::ConstantStruct::getAnon(context, parts, true);
  return llvm::ConstantArray::get(llvm::ArrayType::get(parts.front()->getType(), parts.size()),
                                  parts);
}

class Translator {
 public:
  Translator(llvm::Module& module, Declarations& declarations,
             const opencl::CompileOptions& options)
      : module_(module),
        binary_(declarations.binary()),
        declarations_(declarations),
        options_(options),
        builder_(module.getContext()),
        program_{
            declarations,
            {},
            flags_for(options),
            llvm::is_contained(options.clang_arguments, "-cl-fp32-correctly-rounded-divide-sqrt")} {
  }

  void run() {
    for_each(spv::OpMemoryModel, &Translator::check_model);
    // Kernels come first, so that they keep their names where a function is exported by the same.
    for_each(spv::OpEntryPoint, &Translator::declare_kernel);
    for_each(spv::OpVariable, &Translator::declare_variable);
    for_each(spv::OpFunction, &Translator::declare_function);
    for_each(spv::OpExecutionMode, &Translator::apply_mode);
    for_each(spv::OpExecutionModeId, &Translator::apply_mode);
    for_each(spv::OpVariable, &Translator::initialize_variable);
    for_each(spv::OpFunction, &Translator::define_function);
    for (const auto& [id, kernel] : kernels_) define_kernel(id, *kernel);
  }

 private:
  void for_each(spv::Op opcode, void (Translator::*visit)(const Instruction&)) {
    for (const Instruction& instruction : binary_.instructions()) {
      if (instruction.opcode == opcode) (this->*visit)(instruction);
    }
  }

  void check_model(const Instruction& model) {
    if (model[0] != spv::AddressingModelPhysical64) unsupported("addresses of other than 64 bits");
    if (llvm::is_contained(binary_.capabilities(), spv::CapabilityShader))
      unsupported("the capability Shader");
  }

  // Names an object, and returns whether another module is to define it.
  bool link(llvm::GlobalObject& object, Id id) {
    const llvm::ArrayRef<Words> attributes =
        binary_.decorations(id, spv::DecorationLinkageAttributes);
    if (attributes.empty()) return false;
    const std::string name = Instruction{.operands = attributes.front()}.text_at(0);
    // Producers import these from nowhere, to hold their own annotations.
    if (llvm::StringRef(name).starts_with("llvm.")) return false;
    const uint32_t kind = attributes.front().back();
    object.setName(name);
    object.setLinkage(kind == spv::LinkageTypeLinkOnceODR ? GlobalValue::LinkOnceODRLinkage
                                                          : GlobalValue::ExternalLinkage);
    return kind == spv::LinkageTypeImport;
  }

  void declare_variable(const Instruction& variable) {
    if (variable[0] == spv::StorageClassFunction ||
        binary_.decoration(variable.result, spv::DecorationBuiltIn))
      return;
    const unsigned space = declarations_.type(variable.type).scalar->getPointerAddressSpace();
    if (space == address_space::private_memory)
      malformed("a kernel has an input that is not built in");
    const Type& type = declarations_.pointee(variable);
    // LLVM's sums would wrap for a size that no device has.
    llvm::Type* bytes = space == address_space::global && type.natural_size <= UINT32_MAX
                            ? memory_type(module_.getContext(), type)
                            : llvm::ArrayType::get(builder_.getInt8Ty(), type.natural_size);
    const bool is_constant = space == address_space::constant ||
                             binary_.decoration(variable.result, spv::DecorationConstant);
    auto* global = new llvm::GlobalVariable(
        module_, bytes, is_constant, GlobalValue::InternalLinkage, nullptr, "", nullptr, {}, space);
    global->setAlignment(alignment_of(declarations_, variable));
    if (!link(*global, variable.result)) {
      global->setInitializer(space == address_space::local ? llvm::UndefValue::get(bytes)
                                                           : Constant::getNullValue(bytes));
    }
    declarations_.bind(variable, global);
    variables_[variable.result] = global;
  }

  void initialize_variable(const Instruction& variable) {
    llvm::GlobalVariable* global = variables_.lookup(variable.result);
    if (global == nullptr || variable.operands.size() < 2 ||
        global->getAddressSpace() == address_space::local)
      return;
    if (llvm::is_contained({spv::OpConstantNull, spv::OpUndef}, binary_[variable[1]].opcode))
      return;
    const Value& value = declarations_.constant(variable[1]);
    global->replaceInitializer(lay_out(module_.getContext(), *value.type, value.scalars));
  }

  std::vector<const Instruction*> parameters_of(Id function) const {
    std::vector<const Instruction*> parameters;
    for (const Instruction& instruction : binary_.body(function)) {
      if (instruction.opcode == spv::OpFunctionParameter) parameters.push_back(&instruction);
    }
    return parameters;
  }

  bool has_attribute(const Instruction& parameter, spv::FunctionParameterAttribute which) const {
    return llvm::any_of(binary_.decorations(parameter.result, spv::DecorationFuncParamAttr),
                        [&](Words words) { return words.front() == which; });
  }

  // A kernel takes a composite as OpenCL C's kernels do: by a pointer to a copy.
  llvm::Function& declare(Id id, bool is_kernel) {
    llvm::LLVMContext& context = module_.getContext();
    llvm::SmallVector<llvm::Type*> types;
    llvm::SmallVector<const Type*> copied;
    for (const Instruction* parameter : parameters_of(id)) {
      const Type& type = declarations_.type(parameter->type);
      if (type.kind == Type::Kind::Void) malformed("a parameter is void");
      const bool is_composite = is_kernel && type.kind > Type::Kind::Vector;
      const bool is_copied =
          type.pointee != 0 && has_attribute(*parameter, spv::FunctionParameterAttributeByVal);
      types.push_back(is_composite ? builder_.getPtrTy() : passed_type(context, type));
      copied.push_back(is_composite ? &type
                       : is_copied  ? &declarations_.type(type.pointee)
                                    : nullptr);
    }
    auto* function = llvm::Function::Create(
        llvm::FunctionType::get(passed_type(context, declarations_.type(binary_[id].type)), types,
                                false),
        GlobalValue::InternalLinkage, "", module_);
    function->setCallingConv(is_kernel ? llvm::CallingConv::SPIR_KERNEL
                                       : llvm::CallingConv::SPIR_FUNC);
    function->setConvergent();
    function->setDoesNotThrow();
    for (const auto [argument, type] : llvm::zip_equal(function->args(), copied)) {
      if (type == nullptr) continue;
      llvm::AttrBuilder attributes(context);
      attributes.addByValAttr(llvm::ArrayType::get(builder_.getInt8Ty(), type->natural_size));
      argument.addAttrs(attributes.addAlignmentAttr(llvm::Align(type->natural_alignment)));
    }
    return *function;
  }

  void declare_function(const Instruction& declaration) {
    llvm::Function& function = declare(declaration.result, false);
    if (!link(function, declaration.result) && !function.hasName()) {
      function.setName("function." + binary_.name(declaration.result));
    }
    program_.functions[declaration.result] = &function;
  }

  void declare_kernel(const Instruction& entry) {
    const std::string name = entry.text_at(2);
    if (entry[0] != spv::ExecutionModelKernel) unsupported("an entry point that is no kernel");
    if (name.empty() || name.starts_with("llvm."))
      unsupported(fmt::format("the kernel name '{}'", name));
    llvm::Function& kernel = declare(entry[1], true);
    kernel.setName(name);
    kernel.setLinkage(GlobalValue::ExternalLinkage);
    kernel.addFnAttr(uniform_groups_attribute, options_.uniform_groups ? "true" : "false");
    if (options_.max_registers != 0)
      kernel.addFnAttr(max_registers_attribute, std::to_string(options_.max_registers));

    llvm::LLVMContext& context = module_.getContext();
    llvm::SmallVector<llvm::Metadata*> names;
    llvm::SmallVector<llvm::Metadata*> qualifiers;
    for (const auto [argument, parameter] :
         llvm::zip_equal(kernel.args(), parameters_of(entry[1]))) {
      if (argument.getType()->isPointerTy() && !argument.hasByValAttr() &&
          llvm::is_contained({address_space::private_memory, address_space::generic},
                             argument.getType()->getPointerAddressSpace())) {
        malformed("a kernel takes a private or generic pointer");
      }
      const bool is_restrict = has_attribute(*parameter, spv::FunctionParameterAttributeNoAlias);
      names.push_back(llvm::MDString::get(context, binary_.name(parameter->result)));
      qualifiers.push_back(llvm::MDString::get(context, is_restrict ? "restrict" : ""));
    }
    kernel.setMetadata("kernel_arg_name", llvm::MDNode::get(context, names));
    kernel.setMetadata("kernel_arg_type_qual", llvm::MDNode::get(context, qualifiers));
    kernels_.emplace(entry[1], &kernel);
  }

  void apply_mode(const Instruction& mode) {
    const auto set_numbers = [&](llvm::StringRef name) {
      llvm::SmallVector<llvm::Metadata*> numbers;
      for (const uint32_t word : mode.operands.subspan(2)) {
        const uint32_t number =
            mode.opcode == spv::OpExecutionModeId ? declarations_.integer(word) : word;
        if (number == 0) malformed("a kernel requires a size of zero");
        numbers.push_back(llvm::ConstantAsMetadata::get(builder_.getInt32(number)));
      }
      for (const auto& [id, kernel] : kernels_) {
        if (id == mode[0])
          kernel->setMetadata(name, llvm::MDNode::get(module_.getContext(), numbers));
      }
    };
    switch (mode[1]) {
      case spv::ExecutionModeLocalSize:
      case spv::ExecutionModeLocalSizeId:
        return set_numbers("reqd_work_group_size");
      case spv::ExecutionModeLocalSizeHint:
        return set_numbers("work_group_size_hint");
      case spv::ExecutionModeSubgroupSize:
        return set_numbers("intel_reqd_sub_group_size");
      case spv::ExecutionModeContractionOff:  // Kernels may share functions, so it holds for all.
        return program_.flags.setAllowContract(false);
      case spv::ExecutionModeInitializer:
        if (!parameters_of(mode[0]).empty()) malformed("an initializer has parameters");
        return llvm::appendToGlobalCtors(module_, program_.functions.at(mode[0]), 0);
      default:
        return;
    }
  }

  void begin(llvm::Function& function) {
    builder_.SetInsertPoint(llvm::BasicBlock::Create(module_.getContext(), "", &function));
  }

  void define_function(const Instruction& declaration) {
    const Instructions body = binary_.body(declaration.result);
    if (std::ranges::find(body, spv::OpLabel, &Instruction::opcode) == body.end()) return;
    llvm::Function& function = *program_.functions.at(declaration.result);
    begin(function);
    FunctionScope scope(program_, builder_);
    for (const auto [argument, parameter] :
         llvm::zip_equal(function.args(), parameters_of(declaration.result))) {
      scope.define(*parameter, unpack(builder_, &argument));
    }
    const Value result{&declarations_.type(declaration.type),
                       translate_body(scope, declaration.result)};
    builder_.CreateRet(pack(builder_, result));
  }

  // Other functions may call an entry point, so the kernel only wraps it.
  void define_kernel(Id id, llvm::Function& kernel) {
    begin(kernel);
    llvm::SmallVector<llvm::Value*> arguments;
    for (const auto [argument, parameter] : llvm::zip_equal(kernel.args(), parameters_of(id))) {
      const Type& type = declarations_.type(parameter->type);
      arguments.push_back(type.kind <= Type::Kind::Vector
                              ? &argument
                              : pack(builder_, {&type, load(builder_, type, &argument,
                                                            llvm::Align(type.natural_alignment))}));
    }
    builder_.CreateCall(program_.functions.at(id), arguments)
        ->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    builder_.CreateRetVoid();
  }

  llvm::Module& module_;
  const Binary& binary_;
  Declarations& declarations_;
  const opencl::CompileOptions& options_;
  llvm::IRBuilder<> builder_;
  Program program_;
  std::multimap<Id, llvm::Function*> kernels_;
  llvm::DenseMap<Id, llvm::GlobalVariable*> variables_;
};

}  // namespace

std::unique_ptr<llvm::Module> translate_kernels(llvm::LLVMContext& context, const Binary& binary,
                                                std::span<const Specialization> constants,
                                                const opencl::CompileOptions& options) {
  std::unique_ptr<llvm::Module> module = make_module(context);
  {
    Declarations declarations(context, binary, constants);
    Translator(*module, declarations, options).run();
  }
  verify(*module);
  return module;
}

}  // namespace plait::compiler::spirv
