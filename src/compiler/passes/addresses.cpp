#include "compiler/passes/addresses.hpp"

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/keep_calls.hpp"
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

// An address that the source spells out, or an integer argument that a variant has made constant.
bool is_literal_address(const llvm::Value* value) {
  const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(value);
  if (expression == nullptr) return false;
  return (expression->getOpcode() == llvm::Instruction::IntToPtr &&
          may_be_global(expression->getType())) ||
         llvm::any_of(expression->operand_values(), is_literal_address);
}

bool has_literal_address(const llvm::Instruction& instruction) {
  return llvm::any_of(instruction.operand_values(), is_literal_address);
}

// Where an instruction writes bytes that could be read back as a pointer, or null.
const llvm::Value* destination_of_bytes(const llvm::Instruction& instruction) {
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction))
    return copy->getDest();
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  const bool stores_bytes = store != nullptr && !store->getValueOperand()->getType()->isPointerTy();
  return stores_bytes ? store->getPointerOperand() : nullptr;
}

bool handles_address(const llvm::Instruction& instruction) {
  if (has_literal_address(instruction)) return true;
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
  // A private variable holds only pointers that the kernel had, unless it was written as bytes.
  llvm::SmallVector<const llvm::Value*> copies;
  llvm::SmallVector<const llvm::Value*> sources;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (has_literal_address(instruction) || is_kept_call(instruction)) return true;
    if (const llvm::Value* destination = destination_of_bytes(instruction)) {
      llvm::getUnderlyingObjects(destination, copies);
    }
    if (!may_be_global(instruction.getType())) continue;
    if (llvm::isa<llvm::IntToPtrInst>(instruction)) return true;
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      llvm::getUnderlyingObjects(load->getPointerOperand(), sources);
    }
  }
  const llvm::SmallPtrSet<const llvm::Value*, 4> copied(llvm::from_range, copies);
  return llvm::any_of(sources, [&](const llvm::Value* source) {
    return !llvm::isa<llvm::AllocaInst>(source) || copied.contains(source);
  });
}

llvm::SmallVector<llvm::Instruction*> users_through_offsets(llvm::Value& pointer) {
  llvm::SmallVector<llvm::Instruction*> found;
  llvm::SmallVector<llvm::Value*> pointers{&pointer};
  while (!pointers.empty()) {
    for (llvm::User* user : pointers.pop_back_val()->users()) {
      if (llvm::isa<llvm::GetElementPtrInst>(user)) {
        pointers.push_back(user);
      } else {
        found.push_back(llvm::cast<llvm::Instruction>(user));
      }
    }
  }
  return found;
}

}  // namespace plait::compiler
