#include "compiler/frontend/spirv/translate.hpp"

#include <llvm/IR/Verifier.h>

#include "base/error.hpp"
#include "compiler/frontend/spirv/frame.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::spirv {
namespace {

constexpr auto capabilities = std::to_array<spv::Capability>({
    spv::CapabilityShader,
    spv::CapabilityMatrix,
    spv::CapabilityDeviceGroup,
    spv::CapabilityShaderClockKHR,
    // Types.
    spv::CapabilityFloat16,
    spv::CapabilityFloat64,
    spv::CapabilityInt8,
    spv::CapabilityInt16,
    spv::CapabilityInt64,
    spv::CapabilityStorageBuffer16BitAccess,
    spv::CapabilityUniformAndStorageBuffer16BitAccess,
    spv::CapabilityStoragePushConstant16,
    spv::CapabilityStorageBuffer8BitAccess,
    spv::CapabilityUniformAndStorageBuffer8BitAccess,
    spv::CapabilityStoragePushConstant8,
    // Arithmetic.
    spv::CapabilityDenormPreserve,
    spv::CapabilitySignedZeroInfNanPreserve,
    spv::CapabilityRoundingModeRTE,
    spv::CapabilityDotProduct,
    spv::CapabilityDotProductInputAll,
    spv::CapabilityDotProductInput4x8Bit,
    spv::CapabilityDotProductInput4x8BitPacked,
    // Memory. Of variable pointers, only passing them to functions works.
    spv::CapabilityPhysicalStorageBufferAddresses,
    spv::CapabilityVulkanMemoryModel,
    spv::CapabilityVulkanMemoryModelDeviceScope,
    spv::CapabilityVariablePointersStorageBuffer,
    spv::CapabilityVariablePointers,
    spv::CapabilityShaderNonUniform,
    // Atomics.
    spv::CapabilityInt64Atomics,
    spv::CapabilityAtomicFloat32AddEXT,
    spv::CapabilityAtomicFloat64AddEXT,
    spv::CapabilityAtomicFloat32MinMaxEXT,
    spv::CapabilityAtomicFloat64MinMaxEXT,
    // Images.
    spv::CapabilityImageQuery,
    spv::CapabilityStorageImageExtendedFormats,
    spv::CapabilityStorageImageReadWithoutFormat,
    spv::CapabilityStorageImageWriteWithoutFormat,
    // Sub-groups.
    spv::CapabilityGroupNonUniform,
    spv::CapabilityGroupNonUniformVote,
    spv::CapabilityGroupNonUniformArithmetic,
    spv::CapabilityGroupNonUniformBallot,
    spv::CapabilityGroupNonUniformShuffle,
    spv::CapabilityGroupNonUniformShuffleRelative,
    spv::CapabilityGroupNonUniformClustered,
    spv::CapabilityGroupNonUniformQuad,
    spv::CapabilitySubgroupBallotKHR,
    spv::CapabilitySubgroupVoteKHR,
});

llvm::Type* type_of(llvm::IRBuilderBase& builder, const Parameter& parameter) {
  if (parameter.kind == ParameterKind::Buffer) return builder.getPtrTy(address_space::global);
  return builder.getIntNTy(parameter.size * 8);
}

// Lowering adds the print buffer itself.
llvm::Function& declare_kernel(llvm::Module& module, llvm::IRBuilderBase& builder,
                               const KernelInfo& info) {
  llvm::SmallVector<llvm::Type*> types;
  for (const Parameter& parameter : info.parameters) {
    if (parameter.role != ParameterRole::PrintBuffer) types.push_back(type_of(builder, parameter));
  }
  auto* kernel = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                                        llvm::GlobalValue::ExternalLinkage, info.name, module);
  kernel->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  kernel->setConvergent();
  kernel->setDoesNotThrow();
  return *kernel;
}

}  // namespace

std::unique_ptr<llvm::Module> make_module(llvm::LLVMContext& context) {
  auto module = std::make_unique<llvm::Module>("spirv", context);
  module->setTargetTriple(llvm::Triple("spir64-unknown-unknown"));
  module->setDataLayout(module->getTargetTriple().computeDataLayout());
  return module;
}

void verify(const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) {
    fail(ErrorKind::InvalidBinary, "The SPIR-V does not translate to valid code: {}.",
         llvm::StringRef(problems).split('\n').first.str());
  }
}

void check_capabilities(const Binary& binary) {
  for (const spv::Capability capability : binary.capabilities()) {
    if (!llvm::is_contained(capabilities, capability))
      unsupported("the capability " + name_of(capability));
  }
}

std::unique_ptr<llvm::Module> translate(llvm::LLVMContext& context, Declarations& declarations,
                                        const Usage& usage, const Interface& interface) {
  std::unique_ptr<llvm::Module> module = make_module(context);
  llvm::IRBuilder<> builder(context);
  llvm::Function& kernel = declare_kernel(*module, builder, interface.kernel);

  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", &kernel));
  auto* start = llvm::BasicBlock::Create(context, "", &kernel);
  Shader shader{declarations, usage,   interface,
                kernel,       builder, Memory(builder, *builder.CreateBr(start))};
  builder.SetInsertPoint(start);
  for (const auto& [id, writers] : usage.writers) {
    const Instruction& variable = shader.binary()[id];
    if (variable[0] != spv::StorageClassFunction)
      shader.variables[id] = create_variable(shader, variable);
  }
  Frame frame(shader);
  inline_function(frame, shader.binary().entry_point(), 0);
  builder.CreateRetVoid();
  verify(*module);
  return module;
}

}  // namespace plait::compiler::spirv
