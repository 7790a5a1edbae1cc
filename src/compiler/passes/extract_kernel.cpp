#include "compiler/passes/extract_kernel.hpp"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/DebugInfo.h>

#include "base/error.hpp"
#include "compiler/ir/context.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"
#include "compiler/passes/lower_images.hpp"

namespace plait::compiler {
namespace {

void keep_only_reachable(llvm::Function& root) {
  llvm::Module& module = *root.getParent();
  // Only remarks use the line tables. Called now, this has the reader drop them as it goes.
  if (Context::of(module.getContext()).remarks == nullptr) llvm::StripDebugInfo(module);
  module.setModuleInlineAsm("");
  const llvm::SetVector<llvm::GlobalObject*> used = reachable_from(root);
  for (llvm::Function& function : module) {
    if (used.contains(&function)) continue;
    function.deleteBody();
    function.setComdat(nullptr);
  }
  if (llvm::Error error = module.materializeAll()) {
    fail(ErrorKind::InvalidBinary, "Cannot read the program's bitcode: {}.",
         llvm::toString(std::move(error)));
  }
  for (const char* list : {"llvm.used", "llvm.compiler.used", "llvm.global.annotations",
                           "llvm.global_ctors", "llvm.global_dtors"}) {
    if (llvm::GlobalVariable* variable = module.getNamedGlobal(list)) variable->eraseFromParent();
  }
  for (llvm::GlobalObject& object : module.global_objects()) {
    object.setComdat(nullptr);
    if (object.isDeclaration()) continue;
    // LLVM may assume that no other thread touches an internal variable.
    const bool shared = object.getAddressSpace() == address_space::local && used.contains(&object);
    object.setLinkage(shared ? llvm::GlobalValue::ExternalLinkage
                             : llvm::GlobalValue::InternalLinkage);
    object.setSection("");
  }
}

llvm::Function& wrap(llvm::Function& body, const KernelInfo& kernel) {
  llvm::IRBuilder<> builder(body.getContext());
  llvm::SmallVector<llvm::Type*> types(body.getFunctionType()->params());
  for (const Parameter& hidden : llvm::drop_begin(kernel.parameters, types.size())) {
    llvm::Type* pointer = builder.getPtrTy(address_space::global);
    types.push_back(hidden.kind == ParameterKind::Value ? builder.getIntNTy(8 * hidden.size)
                                                        : pointer);
  }
  auto* entry = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                                       llvm::GlobalValue::ExternalLinkage, "", body.getParent());
  entry->takeName(&body);
  entry->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  entry->setConvergent();
  entry->setDoesNotThrow();
  for (const llvm::StringRef name : {max_registers_attribute, by_hand_attribute}) {
    if (body.hasFnAttribute(name)) entry->addFnAttr(body.getFnAttribute(name));
  }
  llvm::SmallVector<llvm::Value*> arguments;
  for (const llvm::Argument& original : body.args()) {
    llvm::Argument* argument = entry->getArg(original.getArgNo());
    argument->setName(kernel.parameters[original.getArgNo()].name);
    argument->addAttr(llvm::Attribute::NoUndef);
    for (const auto kind : {llvm::Attribute::ByVal, llvm::Attribute::Alignment}) {
      if (original.hasAttribute(kind)) argument->addAttr(original.getAttribute(kind));
    }
    arguments.push_back(argument);
  }
  builder.SetInsertPoint(llvm::BasicBlock::Create(body.getContext(), "", entry));
  builder.CreateCall(&body, arguments);
  builder.CreateRetVoid();
  return *entry;
}

}  // namespace

llvm::Function& extract_kernel(llvm::Module& module, const KernelInfo& kernel) {
  keep_only_reachable(*module.getFunction(kernel.name));
  lower_image_types(module);
  return wrap(*module.getFunction(kernel.name), kernel);
}

void prepare_inlining(llvm::Function& kernel) {
  llvm::AttributeMask dropped;
  for (const auto kind : {llvm::Attribute::NoAlias, llvm::Attribute::NoFPClass,
                          llvm::Attribute::NoInline, llvm::Attribute::OptimizeNone}) {
    dropped.addAttribute(kind);
  }
  const auto relax = [&](auto& function_or_call) {
    llvm::AttributeList attributes = function_or_call.getAttributes();
    for (const unsigned index : function_or_call.getAttributes().indexes()) {
      attributes = attributes.removeAttributesAtIndex(kernel.getContext(), index, dropped);
    }
    function_or_call.setAttributes(attributes);
    function_or_call.setCallingConv(llvm::CallingConv::C);
  };
  for (llvm::Function& function : *kernel.getParent()) {
    if (&function == &kernel) continue;
    relax(function);
    if (function.isDeclaration()) continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(*kernel.getParent())) {
    relax(*call);
    if (llvm::isa<llvm::IntrinsicInst>(call)) call->removeFnAttr(llvm::Attribute::Convergent);
  }
  annotate_intrinsics(*kernel.getParent());
}

}  // namespace plait::compiler
