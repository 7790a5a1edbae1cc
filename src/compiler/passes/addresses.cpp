#include "compiler/passes/addresses.hpp"

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

bool may_be_global(const llvm::Type* type) {
  if (type->isPointerTy()) {
    const unsigned space = type->getPointerAddressSpace();
    return space != address_space::private_memory && space != address_space::local;
  }
  return llvm::any_of(type->subtypes(), may_be_global);
}

bool handles_address(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::PtrToIntInst, llvm::StoreInst>(instruction)) {
    return may_be_global(instruction.getOperand(0)->getType());
  }
  // A pointer may also be part of a struct that is passed as a value.
  return llvm::isa<llvm::IntToPtrInst, llvm::LoadInst, llvm::ExtractValueInst>(instruction) &&
         may_be_global(instruction.getType());
}

}  // namespace

bool uses_addresses(llvm::Function& kernel) {
  return llvm::any_of(reachable_from(kernel), [](const llvm::GlobalObject* object) {
    const auto* function = llvm::dyn_cast<llvm::Function>(object);
    return function != nullptr && llvm::any_of(llvm::instructions(*function), handles_address);
  });
}

bool imports_pointers(const llvm::Function& kernel) {
  // A private variable holds only what the kernel put there, unless it was copied as bytes.
  llvm::SmallPtrSet<const llvm::Value*, 4> copies;
  llvm::SmallVector<const llvm::Value*> sources;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction)) {
      copies.insert(llvm::getUnderlyingObject(copy->getDest()));
    }
    if (!may_be_global(instruction.getType())) continue;
    if (llvm::isa<llvm::IntToPtrInst>(instruction)) return true;
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      llvm::getUnderlyingObjects(load->getPointerOperand(), sources);
    }
  }
  return llvm::any_of(sources, [&](const llvm::Value* source) {
    return !llvm::isa<llvm::AllocaInst>(source) || copies.contains(source);
  });
}

}  // namespace plait::compiler
