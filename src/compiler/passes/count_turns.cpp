#include "compiler/passes/count_turns.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/ir/loop_analyses.hpp"

namespace plait::compiler {

using namespace llvm;

void count_turns(Function& kernel) {
  LoopAnalyses analyses(kernel);
  for (const Loop* loop : analyses.loops.getLoopsInPreorder()) {
    BasicBlock* latch = loop->getLoopLatch();
    if (!loop->isLoopSimplifyForm() || loop->getExitingBlock() != latch) continue;
    auto* branch = dyn_cast<BranchInst>(latch->getTerminator());
    const SCEV* repeats = analyses.evolution.getBackedgeTakenCount(loop);
    if (branch == nullptr || isa<SCEVCouldNotCompute, SCEVConstant>(repeats)) continue;
    const ConstantRange range = analyses.evolution.getUnsignedRange(repeats);
    if (!range.isSingleElement()) continue;

    Type* type = repeats->getType();
    PHINode* turn = PHINode::Create(type, 2, "turn", loop->getHeader()->begin());
    IRBuilder<> builder(branch);
    turn->addIncoming(ConstantInt::get(type, 0), loop->getLoopPreheader());
    turn->addIncoming(builder.CreateAdd(turn, ConstantInt::get(type, 1)), latch);
    const bool repeats_if = branch->getSuccessor(0) == loop->getHeader();
    branch->setCondition(builder.CreateICmp(repeats_if ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ, turn,
                                            builder.getInt(*range.getSingleElement())));
  }
}

}  // namespace plait::compiler
