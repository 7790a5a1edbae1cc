#include "compiler/cpu/item_memory.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

#include "base/error.hpp"
#include "compiler/cpu/item_function.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

Value* argument(IRBuilderBase& builder, ItemArgument which) {
  return item_argument(*builder.GetInsertBlock()->getParent(), which);
}

Value* array_start(IRBuilderBase& builder, uint64_t array) {
  return builder.CreatePtrAdd(
      argument(builder, ItemArgument::ItemMemory),
      builder.CreateMul(argument(builder, ItemArgument::SlotCount), builder.getInt64(array)));
}

uint64_t access_bytes(const Instruction& access) {
  return PowerOf2Ceil(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
}

// The address operands of all accesses to `variable`, if each is naturally aligned and goes to
// nothing else.
std::optional<SmallVector<Use*>> find_accesses(AllocaInst& variable) {
  SmallVector<Use*> accesses;
  SmallSetVector<Value*, 16> pointers;
  pointers.insert(&variable);
  for (size_t index = 0; index < pointers.size(); ++index) {
    for (Use& use : pointers[index]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
        if (getLoadStoreAlignment(user).value() < access_bytes(*user)) return std::nullopt;
        accesses.push_back(&use);
      } else if (isa<GetElementPtrInst, PHINode, SelectInst>(user)) {
        pointers.insert(user);
      } else if (!isa<ICmpInst>(user)) {
        return std::nullopt;
      }
    }
  }
  for (Value* pointer : drop_begin(pointers)) {
    for (Value* source : cast<User>(pointer)->operands()) {
      if (source->getType()->isPointerTy() && !pointers.contains(source)) return std::nullopt;
    }
  }
  return accesses;
}

// Cuts the variable into granules that no access straddles, and makes an array of each.
Value* interleave(IRBuilderBase& builder, ArrayRef<Use*> accesses, uint64_t bytes,
                  ItemMemory& memory) {
  uint64_t granule = 1;
  for (const Use* use : accesses) {
    granule = std::max(granule, access_bytes(*cast<Instruction>(use->getUser())));
  }
  Value* start = array_start(builder, memory.add_array(bytes, Align(granule)));
  for (Use* use : accesses) {
    auto* access = cast<Instruction>(use->getUser());
    builder.SetInsertPoint(access);
    Value* offset = builder.CreatePtrDiff(builder.getInt8Ty(), use->get(), start);
    Value* within = builder.getInt64(0);
    if (access_bytes(*access) < granule) within = builder.CreateAnd(offset, granule - 1);
    Value* array = builder.CreateMul(builder.CreateSub(offset, within),
                                     argument(builder, ItemArgument::SlotCount));
    Value* slot =
        builder.CreateMul(argument(builder, ItemArgument::Slot), builder.getInt64(granule));
    use->set(
        builder.CreatePtrAdd(start, builder.CreateAdd(builder.CreateAdd(array, within), slot)));
    setLoadStoreAlignment(access, Align(access_bytes(*access)));
  }
  return start;
}

}  // namespace

uint64_t ItemMemory::add_array(uint64_t element_bytes, Align alignment) {
  const uint64_t offset = alignTo(bytes_, alignment);
  bytes_ = offset + alignTo(element_bytes, alignment);
  return offset;
}

Value* ItemMemory::element(IRBuilderBase& builder, uint64_t array, uint64_t element_bytes) {
  return builder.CreatePtrAdd(
      array_start(builder, array),
      builder.CreateMul(argument(builder, ItemArgument::Slot), builder.getInt64(element_bytes)));
}

void move_private_arrays(Function& item, ItemMemory& memory, bool interleaves) {
  for (AllocaInst* variable : instructions_of<AllocaInst>(item)) {
    const std::optional<TypeSize> size = variable->getAllocationSize(item.getDataLayout());
    if (!size) fail(ErrorKind::Unsupported, "A private array has no constant size.");
    IRBuilder<> builder(variable);
    Value* replacement = nullptr;
    if (const auto accesses = interleaves ? find_accesses(*variable) : std::nullopt) {
      replacement = interleave(builder, *accesses, *size, memory);
    } else {
      const uint64_t bytes = alignTo(size->getFixedValue(), variable->getAlign());
      replacement =
          ItemMemory::element(builder, memory.add_array(bytes, variable->getAlign()), bytes);
    }
    variable->replaceAllUsesWith(replacement);
    variable->eraseFromParent();
  }
}

}  // namespace plait::compiler::cpu
