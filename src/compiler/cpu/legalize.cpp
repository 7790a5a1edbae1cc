#include "compiler/cpu/legalize.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/apply_facts.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

// Copies or sets a known length in aligned words, where LLVM's own expansion would go by bytes.
void expand_in_words(MemIntrinsic& call, uint64_t length) {
  auto* copy = dyn_cast<MemCpyInst>(&call);
  Align word = commonAlignment(std::min(call.getDestAlign().valueOrOne(), Align(4)), length);
  if (copy != nullptr) word = std::min(word, copy->getSourceAlign().valueOrOne());

  IRBuilder<> builder(&call);
  IntegerType* type = builder.getIntNTy(word.value() * 8);
  const auto move_word = [&](Value* index) {
    Value* value = nullptr;
    if (copy != nullptr) {
      value =
          builder.CreateAlignedLoad(type, builder.CreateGEP(type, copy->getSource(), index), word);
    } else {
      value = builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(call).getValue(), type),
                                builder.getInt(APInt::getSplat(type->getBitWidth(), APInt(8, 1))));
    }
    builder.CreateAlignedStore(value, builder.CreateGEP(type, call.getDest(), index), word);
  };

  const uint64_t words = length / word.value();
  constexpr uint64_t most_unrolled = 16;
  if (words <= most_unrolled) {
    for (uint64_t index = 0; index < words; ++index) move_word(builder.getInt64(index));
    return;
  }
  const auto [body, index] =
      SplitBlockAndInsertSimpleForLoop(builder.getInt64(words), call.getIterator());
  builder.SetInsertPoint(body);
  move_word(index);
}

void expand(MemIntrinsic& call) {
  const TargetTransformInfo costs(call.getDataLayout());
  const auto* length = dyn_cast<ConstantInt>(call.getLength());
  if (auto* move = dyn_cast<MemMoveInst>(&call)) {
    // Different address spaces cannot overlap, and LLVM would refuse to compare them.
    IRBuilder<> builder(move);
    if (move->getSourceAddressSpace() != move->getDestAddressSpace()) {
      expand(*cast<MemIntrinsic>(builder.CreateMemCpy(move->getDest(), move->getDestAlign(),
                                                      move->getSource(), move->getSourceAlign(),
                                                      move->getLength())));
    } else {
      expandMemMoveAsLoop(move, costs);
    }
  } else if (length != nullptr) {
    expand_in_words(call, length->getZExtValue());
  } else if (auto* copy = dyn_cast<MemCpyInst>(&call)) {
    expandMemCpyAsLoop(copy, costs);
  } else {
    expandMemSetAsLoop(cast<MemSetInst>(&call));
  }
  call.eraseFromParent();
}

// Calls `visit` with the indices and the offset of each scalar or vector in `type`.
void for_each_leaf(const DataLayout& layout, Type* type, SmallVector<unsigned> path,
                   uint64_t offset, function_ref<void(Type*, ArrayRef<unsigned>, uint64_t)> visit) {
  if (!type->isAggregateType()) return visit(type, path, offset);
  auto* record = dyn_cast<StructType>(type);
  const unsigned count = record != nullptr ? record->getNumElements() : type->getArrayNumElements();
  for (path.push_back(0); path.back() < count; ++path.back()) {
    Type* member = ExtractValueInst::getIndexedType(type, path.back());
    const uint64_t place = record != nullptr
                               ? layout.getStructLayout(record)->getElementOffset(path.back())
                               : layout.getTypeAllocSize(member) * path.back();
    for_each_leaf(layout, member, path, offset + place, visit);
  }
}

void split_aggregate_access(Instruction& access) {
  IRBuilder<> builder(&access);
  Value* whole = isa<StoreInst>(access) ? access.getOperand(0) : PoisonValue::get(access.getType());
  for_each_leaf(
      access.getDataLayout(), whole->getType(), {}, 0,
      [&](Type* type, ArrayRef<unsigned> path, uint64_t offset) {
        Value* pointer =
            builder.CreatePtrAdd(getLoadStorePointerOperand(&access), builder.getInt64(offset));
        const Align alignment = commonAlignment(getLoadStoreAlignment(&access), offset);
        if (isa<StoreInst>(access)) {
          builder.CreateAlignedStore(builder.CreateExtractValue(whole, path), pointer, alignment);
        } else {
          whole = builder.CreateInsertValue(
              whole, builder.CreateAlignedLoad(type, pointer, alignment), path);
        }
      });
  if (isa<LoadInst>(access)) access.replaceAllUsesWith(whole);
  access.eraseFromParent();
}

template <typename Access>
void relax(Access& access) {
  const unsigned space = access.getPointerAddressSpace();
  // No other thread sees this memory.
  if (space == address_space::private_memory || space == address_space::local) {
    access.setVolatile(false);
  }
  // A buffer may be the caller's own memory, which need not be aligned for vector types.
  if (space != address_space::private_memory && !access.isAtomic()) {
    Type* element = getLoadStoreType(&access)->getScalarType();
    access.setAlignment(
        std::min(access.getAlign(), access.getDataLayout().getABITypeAlign(element)));
  }
}

bool is_hint(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call != nullptr && call->getType()->isVoidTy() &&
         (call->isAssumeLikeIntrinsic() || call->getIntrinsicID() == Intrinsic::prefetch ||
          call->getIntrinsicID() == Intrinsic::trap);
}

// Gives each loop that never ends an exit that is never taken, so that all paths meet somewhere.
void open_endless_loops(Function& kernel) {
  const PostDominatorTree post_dominators(kernel);
  for (BasicBlock* root : post_dominators.roots()) {
    if (succ_empty(root)) continue;
    Instruction* exit = SplitBlockAndInsertIfThen(ConstantInt::getFalse(kernel.getContext()),
                                                  root->getTerminator(), true);
    ReplaceInstWithInst(exit, ReturnInst::Create(kernel.getContext()));
  }
}

}  // namespace

void copy_struct_arguments(Function& kernel) {
  IRBuilder<> builder(&kernel.getEntryBlock().front());
  for (Argument& argument : kernel.args()) {
    Type* type = argument.getParamByValType();
    if (type == nullptr) continue;
    AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
    argument.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &argument, argument.getParamAlign(),
                         kernel.getDataLayout().getTypeAllocSize(type));
    argument.removeAttr(Attribute::ByVal);
    argument.removeAttr(Attribute::ReadNone);
    argument.removeAttr(Attribute::WriteOnly);
    argument.addAttr(Attribute::NoAlias);
    argument.addAttr(Attribute::ReadOnly);
  }
}

void ignore_volatile_variables(Function& kernel) {
  for (Instruction& access : instructions(kernel)) {
    const Value* pointer = getLoadStorePointerOperand(&access);
    if (pointer == nullptr || !isa<AllocaInst>(getUnderlyingObject(pointer))) continue;
    if (auto* load = dyn_cast<LoadInst>(&access)) load->setVolatile(false);
    if (auto* store = dyn_cast<StoreInst>(&access)) store->setVolatile(false);
  }
}

void legalize(Function& kernel) {
  for (MemIntrinsic* call : instructions_of<MemIntrinsic>(kernel)) expand(*call);
  split_aggregate_accesses(kernel);
  const bool is_by_hand = kernel.hasFnAttribute(by_hand_attribute);
  for (Instruction& instruction : make_early_inc_range(instructions(kernel))) {
    if (is_by_hand && instruction.mayReadOrWriteMemory() && !instruction.isLifetimeStartOrEnd()) {
      continue;
    }
    SmallVector<unsigned, 3> kept;
    if (has_described_aliasing(instruction)) {
      kept = {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias, LLVMContext::MD_invariant_load};
    }
    instruction.dropUnknownNonDebugMetadata(kept);
    if (auto* load = dyn_cast<LoadInst>(&instruction)) relax(*load);
    if (auto* store = dyn_cast<StoreInst>(&instruction)) relax(*store);
    if (isa<UnreachableInst>(instruction)) {
      Type* type = kernel.getReturnType();
      Value* result = type->isVoidTy() ? nullptr : Constant::getNullValue(type);
      ReplaceInstWithInst(&instruction, ReturnInst::Create(kernel.getContext(), result));
    } else if (is_hint(instruction)) {
      instruction.eraseFromParent();
    }
  }
  if (uses_sub_groups(kernel)) open_endless_loops(kernel);
}

void split_aggregate_accesses(Function& function) {
  for (Instruction* instruction : instructions_of(function)) {
    if (isa<LoadInst, StoreInst>(instruction) && getLoadStoreType(instruction)->isAggregateType()) {
      split_aggregate_access(*instruction);
    }
  }
}

void lower_local_atomics(Function& function) {
  const auto is_local = [](const auto* access) {
    return access != nullptr && access->getPointerAddressSpace() == address_space::local;
  };
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (auto* update = dyn_cast<AtomicRMWInst>(&instruction); is_local(update)) {
      lowerAtomicRMWInst(update);
    } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction); is_local(swap)) {
      lowerAtomicCmpXchgInst(swap);
    } else if (auto* store = dyn_cast<StoreInst>(&instruction); is_local(store)) {
      store->setAtomic(AtomicOrdering::NotAtomic);
    }
  }
}

void unmask_lone_stores(Function& function) {
  for (IntrinsicInst* store : instructions_of<IntrinsicInst>(function)) {
    if (store->getIntrinsicID() != Intrinsic::masked_store) continue;
    const auto* mask = dyn_cast<Constant>(store->getArgOperand(2));
    if (mask == nullptr) continue;
    SmallVector<unsigned> on;
    for (const unsigned lane : seq(cast<FixedVectorType>(mask->getType())->getNumElements())) {
      const Constant* bit = mask->getAggregateElement(lane);
      if (bit == nullptr || bit->isOneValue()) on.push_back(lane);
    }
    if (on.size() != 1) continue;
    IRBuilder<> builder(store);
    Value* element = builder.CreateExtractElement(store->getArgOperand(0), on.front());
    builder.CreateAlignedStore(
        element,
        builder.CreateConstGEP1_32(element->getType(), store->getArgOperand(1), on.front()),
        Align());
    store->eraseFromParent();
  }
}

void break_runs_of_loads(Function& function) {
  constexpr uint64_t register_bytes = 32;
  constexpr uint64_t longest_run = 256;
  for (BasicBlock& block : function) {
    uint64_t run = 0;
    for (Instruction& instruction : block) {
      if (!isa<LoadInst>(instruction)) continue;
      run += divideCeil(function.getDataLayout().getTypeStoreSize(instruction.getType()),
                        register_bytes);
      if (run <= longest_run) continue;
      IRBuilder<>(&instruction)
          .CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
      run = 0;
    }
  }
}

}  // namespace plait::compiler::cpu
