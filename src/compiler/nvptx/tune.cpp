#include "compiler/nvptx/tune.hpp"

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/ir/loop_analyses.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::nvptx {
namespace {

constexpr llvm::Align widest_access = llvm::Align::Constant<16>();

// In IR instructions, after unrolling.
constexpr uint64_t unrolled_limit = 1000;
constexpr uint64_t unrolled_limit_for_private_arrays = 6000;

// Other counted loops up to this size get this many copies, so that their loads overlap.
constexpr uint64_t partly_unrolled_limit = 64;
constexpr unsigned partial_unrolling = 8;

bool indexes_private_array(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  for (llvm::BasicBlock* block : loop.blocks()) {
    for (llvm::Instruction& instruction : *block) {
      llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
      if (pointer != nullptr && llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer)) &&
          !evolution.isLoopInvariant(evolution.getSCEV(pointer), &loop)) {
        return true;
      }
    }
  }
  return false;
}

void add_request(llvm::Loop& loop, llvm::StringRef name, llvm::ArrayRef<llvm::Metadata*> values) {
  llvm::LLVMContext& context = loop.getHeader()->getContext();
  llvm::SmallVector<llvm::Metadata*> request{llvm::MDString::get(context, name)};
  llvm::append_range(request, values);
  loop.setLoopID(llvm::makePostTransformationMetadata(context, loop.getLoopID(), {},
                                                      llvm::MDNode::get(context, request)));
}

bool suits_partial_unrolling(const llvm::Loop& loop) {
  const auto is_convergent = [](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    return call != nullptr && call->isConvergent();
  };
  return loop.isInnermost() && llvm::none_of(loop.blocks(), [&](const llvm::BasicBlock* block) {
           return llvm::any_of(*block, is_convergent);
         });
}

// Returns the size that the loop will have.
uint64_t request_unrolling(llvm::Loop& loop, const llvm::LoopInfo& loops,
                           llvm::ScalarEvolution& evolution) {
  uint64_t size = 0;
  for (llvm::Loop* inner : loop) size += request_unrolling(*inner, loops, evolution);
  for (const llvm::BasicBlock* block : loop.blocks()) {
    if (loops.getLoopFor(block) == &loop) size += block->size();
  }
  const uint64_t unrolled = size * evolution.getSmallConstantTripCount(&loop);
  if (const auto pragma = llvm::hasUnrollTransformation(&loop); pragma != llvm::TM_Unspecified) {
    return pragma == llvm::TM_ForcedByUser ? std::max(size, unrolled) : size;
  }
  const bool frees_array = indexes_private_array(loop, evolution);
  if (unrolled != 0 &&
      unrolled <= (frees_array ? unrolled_limit_for_private_arrays : unrolled_limit)) {
    add_request(loop, "llvm.loop.unroll.full", {});
    return unrolled;
  }
  if (unrolled == 0) {
    // LLVM would leave the last turns to a serial loop. The driver's compiler does better.
    add_request(loop, "llvm.loop.unroll.runtime.disable", {});
    return size;
  }
  if (size <= partly_unrolled_limit && suits_partial_unrolling(loop)) {
    llvm::IRBuilder<> builder(loop.getHeader());
    add_request(loop, "llvm.loop.unroll.count",
                llvm::ConstantAsMetadata::get(builder.getInt32(partial_unrolling)));
    return size * partial_unrolling;
  }
  return size;
}

}  // namespace

void prepare_variables(llvm::Module& module) {
  const llvm::DataLayout& layout = module.getDataLayout();
  for (llvm::GlobalVariable& variable : module.globals()) {
    const bool local = variable.getAddressSpace() == address_space::local;
    variable.setName("");
    variable.setName(local ? "local" : "table");
    // Only whole multiples, since padding would count against the device's limit.
    if (local && llvm::isAligned(widest_access, layout.getTypeAllocSize(variable.getValueType()))) {
      variable.setAlignment(std::max(variable.getPointerAlignment(layout), widest_access));
    }
  }
}

void request_unrolling(llvm::Function& entry) {
  LoopAnalyses analyses(entry);
  for (llvm::Loop* loop : analyses.loops)
    request_unrolling(*loop, analyses.loops, analyses.evolution);
}

void unroll_barrier_loops(llvm::Function& entry) {
  constexpr unsigned copies = 4;
  LoopAnalyses analyses(entry);
  const llvm::TargetTransformInfo costs(entry.getDataLayout());
  llvm::OptimizationRemarkEmitter remarks(&entry);
  for (llvm::Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (!loop->isInnermost() || suits_partial_unrolling(*loop) ||
        instruction_count(*loop) > partly_unrolled_limit ||
        (llvm::hasUnrollTransformation(loop) & llvm::TM_Disable) != 0 ||
        analyses.evolution.getSmallConstantTripCount(loop) == 0) {
      continue;
    }
    llvm::UnrollLoop(loop, {.Count = copies}, &analyses.loops, &analyses.evolution,
                     &analyses.dominators, &analyses.assumptions, &costs, &remarks, true);
  }
}

void fence_ordered_atomics(llvm::Function& entry) {
  for (llvm::AtomicRMWInst* atomic : instructions_of<llvm::AtomicRMWInst>(entry)) {
    const llvm::AtomicOrdering order = atomic->getOrdering();
    atomic->setOrdering(llvm::AtomicOrdering::Monotonic);
    llvm::IRBuilder<> builder(atomic);
    if (llvm::isReleaseOrStronger(order)) builder.CreateFence(order, atomic->getSyncScopeID());
    builder.SetInsertPoint(atomic->getNextNode());
    if (llvm::isAcquireOrStronger(order)) {
      builder.CreateFence(llvm::AtomicOrdering::Acquire, atomic->getSyncScopeID());
    }
  }
}

}  // namespace plait::compiler::nvptx
