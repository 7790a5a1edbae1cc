#include "compiler/passes/count_turns.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/ir/loop_analyses.hpp"

namespace plait::compiler {
namespace {

using namespace llvm;

constexpr uint64_t most_unrolled_instructions = 800;

void add_counter(const Loop& loop, BranchInst& back_edge, const APInt& repeats) {
  IRBuilder<> builder(&back_edge);
  ConstantInt* last = builder.getInt(repeats);
  Type* type = last->getType();
  PHINode* turn = PHINode::Create(type, 2, "turn", loop.getHeader()->begin());
  turn->addIncoming(ConstantInt::get(type, 0), loop.getLoopPreheader());
  turn->addIncoming(builder.CreateAdd(turn, ConstantInt::get(type, 1)), back_edge.getParent());
  const bool repeats_if = back_edge.getSuccessor(0) == loop.getHeader();
  back_edge.setCondition(
      builder.CreateICmp(repeats_if ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ, turn, last));
}

// Unrolled, all but the last exit fold away, and the loads of all turns are in flight together.
void request_unrolling(Loop& loop, const ConstantRange& repeats) {
  const uint64_t turns = repeats.getUnsignedMax().getLimitedValue(most_unrolled_instructions) + 1;
  if (loop.isInnermost() && !repeats.isSizeLargerThan(2) &&
      turns * instruction_count(loop) <= most_unrolled_instructions &&
      hasUnrollTransformation(&loop) == TM_Unspecified) {
    addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", turns);
  }
}

}  // namespace

void count_turns(Function& kernel, const TargetTraits& traits) {
  LoopAnalyses analyses(kernel);
  for (Loop* loop : analyses.loops.getLoopsInPreorder()) {
    BasicBlock* latch = loop->getLoopLatch();
    if (!loop->isLoopSimplifyForm() || loop->getExitingBlock() != latch) continue;
    auto* branch = dyn_cast<BranchInst>(latch->getTerminator());
    const SCEV* repeats = analyses.evolution.getBackedgeTakenCount(loop);
    if (branch == nullptr || isa<SCEVCouldNotCompute, SCEVConstant>(repeats)) continue;
    const ConstantRange range = analyses.evolution.getUnsignedRange(repeats);
    if (range.isSingleElement()) {
      add_counter(*loop, *branch, *range.getSingleElement());
    } else if (traits.is_nvptx) {
      request_unrolling(*loop, range);
    }
  }
}

}  // namespace plait::compiler
