#include "compiler/cpu/streamed_stores.hpp"

#include "compiler/cpu/native_kernel.hpp"
#include "compiler/passes/addresses.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

constexpr StringLiteral mark = "plait.streamable";

// Lines that are being written wait in a few buffers, which more streams would fight over.
constexpr size_t most_streams = 4;

}  // namespace

void mark_streamable_stores(Function& kernel, const KernelInfo& info, const LaunchFacts& facts) {
  // Such stores are not ordered with others, so they must not be what an atomic or a fence
  // publishes.
  if (!facts.disjoint_buffers || facts.brief || info.uses_addresses ||
      any_of(instructions(kernel), std::mem_fn(&Instruction::isAtomic))) {
    return;
  }
  SmallVector<Instruction*> stores;
  for (auto [argument, parameter] : zip(kernel.args(), info.parameters)) {
    if (parameter.kind != ParameterKind::Buffer) continue;
    const SmallVector<Instruction*> users = users_through_offsets(argument);
    if (all_of(users, IsaPred<StoreInst>)) append_range(stores, users);
  }
  if (stores.size() > most_streams) return;
  for (Instruction* store : stores) store->setMetadata(mark, MDNode::get(kernel.getContext(), {}));
}

void copy_stream_mark(const Instruction& from, Instruction& to) {
  to.setMetadata(mark, from.getMetadata(mark));
}

void stream_marked_stores(Function& entry, unsigned register_bytes) {
  IRBuilder<> builder(entry.getEntryBlock().getTerminator());
  Value* streams = nullptr;
  Value* bits_to_be_zero = nullptr;
  for (StoreInst* store : instructions_of<StoreInst>(entry)) {
    const uint64_t bytes = entry.getDataLayout().getTypeStoreSize(getLoadStoreType(store));
    if (!store->hasMetadata(mark) || bytes % register_bytes != 0) continue;
    if (streams == nullptr) {
      builder.SetInsertPoint(entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      Value* flag =
          builder.CreatePtrAdd(entry.getArg(1), builder.getInt64(offsetof(Tiling, streams)));
      streams = builder.CreateIsNotNull(builder.CreateLoad(builder.getInt64Ty(), flag));
      bits_to_be_zero =
          builder.CreateSelect(streams, builder.getInt64(register_bytes - 1), builder.getInt64(-1));
    }
    builder.SetInsertPoint(store);
    Value* address = builder.CreatePtrToInt(store->getPointerOperand(), builder.getInt64Ty());
    Instruction* if_streamed = nullptr;
    Instruction* otherwise = nullptr;
    SplitBlockAndInsertIfThenElse(builder.CreateIsNull(builder.CreateAnd(address, bits_to_be_zero)),
                                  store->getIterator(), &if_streamed, &otherwise);
    builder.SetInsertPoint(if_streamed);
    builder
        .CreateAlignedStore(store->getValueOperand(), store->getPointerOperand(),
                            Align(register_bytes))
        ->setMetadata(
            LLVMContext::MD_nontemporal,
            MDNode::get(entry.getContext(), ConstantAsMetadata::get(builder.getInt32(1))));
    store->moveBefore(otherwise->getIterator());
  }
  if (streams == nullptr) return;
  for (ReturnInst* end : instructions_of<ReturnInst>(entry)) {
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(streams, end->getIterator(), false));
    builder.CreateFence(AtomicOrdering::SequentiallyConsistent);
  }
}

}  // namespace plait::compiler::cpu
