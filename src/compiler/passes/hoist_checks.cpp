#include "compiler/passes/hoist_checks.hpp"

#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/ir/loop_analyses.hpp"

namespace plait::compiler {
namespace {

using namespace llvm;

constexpr const char* keeps_checks = "plait.loop.keeps_checks";
constexpr size_t largest_loop = 600;  // In instructions.

// It passes if `predicate` holds of `index` and `limit`.
struct Check {
  BranchInst* branch = nullptr;
  bool passes_if = true;
  Value* index = nullptr;
  Value* limit = nullptr;
  CmpInst::Predicate predicate = CmpInst::ICMP_ULT;

  void drop() const { branch->setCondition(ConstantInt::getBool(branch->getContext(), passes_if)); }
};

std::optional<Check> as_check(BasicBlock& block) {
  auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  uint64_t if_true = 0;
  uint64_t if_false = 0;
  if (branch == nullptr || !branch->isConditional() ||
      !extractBranchWeights(*branch, if_true, if_false)) {
    return std::nullopt;
  }
  const auto* comparison = dyn_cast<ICmpInst>(branch->getCondition());
  if (comparison == nullptr) return std::nullopt;
  const bool passes_if = if_true > if_false;
  Check check{branch, passes_if, comparison->getOperand(0), comparison->getOperand(1),
              passes_if ? comparison->getPredicate() : comparison->getInversePredicate()};
  if (ICmpInst::isGT(check.predicate) || ICmpInst::isGE(check.predicate)) {
    std::swap(check.index, check.limit);
    check.predicate = CmpInst::getSwappedPredicate(check.predicate);
  }
  return check;
}

// LLVM's own propagation of ranges loses track of a value where a loop lies on the way.
bool drop_needless_checks(Function& kernel, ScalarEvolution& evolution) {
  bool changed = false;
  for (BasicBlock& block : kernel) {
    const std::optional<Check> check = as_check(block);
    if (check && evolution.isKnownPredicate(check->predicate, evolution.getSCEV(check->index),
                                            evolution.getSCEV(check->limit))) {
      check->drop();
      changed = true;
    }
  }
  return changed;
}

bool can_copy(const Loop& loop) {
  const auto cooperates = [](const BasicBlock* block) {
    return any_of(*block, [](const Instruction& instruction) {
      return is_barrier(instruction) || as_sub_group_operation(instruction);
    });
  };
  return loop.isInnermost() && loop.isLoopSimplifyForm() &&
         instruction_count(loop) <= largest_loop && none_of(loop.blocks(), cooperates) &&
         !uses_private_memory(loop) && !getBooleanLoopAttribute(&loop, keeps_checks);
}

// Emits before the loop whether the check passes in every turn. Null if that cannot be told.
Value* always_passes(const Check& check, const Loop& loop, ScalarEvolution& evolution) {
  Instruction* before = loop.getLoopPreheader()->getTerminator();
  IRBuilder<> builder(before);
  if (!loop.isLoopInvariant(check.limit)) return nullptr;
  if (loop.isLoopInvariant(check.index)) {
    return builder.CreateICmp(check.predicate, check.index, check.limit);
  }
  const auto* index = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(check.index));
  const SCEV* repeats = evolution.getSymbolicMaxBackedgeTakenCount(&loop);
  const auto is_word = [](const SCEV* it) { return it->getType()->isIntegerTy(32); };
  if ((check.predicate != CmpInst::ICMP_ULT && check.predicate != CmpInst::ICMP_ULE) ||
      index == nullptr || index->getLoop() != &loop || !index->isAffine() || !is_word(index) ||
      isa<SCEVCouldNotCompute>(repeats) || !is_word(repeats)) {
    return nullptr;
  }
  SCEVExpander expander(evolution, "check");
  const std::array terms{index->getStart(), index->getStepRecurrence(evolution), repeats};
  if (!all_of(terms, [&](const SCEV* it) { return expander.isSafeToExpandAt(it, before); })) {
    return nullptr;
  }
  const auto [first, step, count] = std::apply(
      [&](auto... term) { return std::array{expander.expandCodeFor(term, nullptr, before)...}; },
      terms);

  // In 64 bits nothing wraps, so the other values lie between these two.
  Type* wide = builder.getInt64Ty();
  Value* distance =
      builder.CreateMul(builder.CreateSExt(step, wide), builder.CreateZExt(count, wide));
  Value* last = builder.CreateAdd(builder.CreateZExt(first, wide), distance);
  Value* last_passes =
      builder.CreateICmp(check.predicate, last, builder.CreateZExt(check.limit, wide));
  return builder.CreateAnd(builder.CreateICmp(check.predicate, first, check.limit), last_passes);
}

// Runs a copy of the loop in its place, unless `condition` holds.
void add_fallback(Loop& loop, Value* condition, LoopAnalyses& analyses) {
  BasicBlock* fork = loop.getLoopPreheader();
  BasicBlock* preheader =
      SplitBlock(fork, fork->getTerminator(), &analyses.dominators, &analyses.loops);
  ValueToValueMapTy copies;
  SmallVector<BasicBlock*> blocks;
  Loop* fallback = cloneLoopWithPreheader(preheader, fork, &loop, copies, ".checked",
                                          &analyses.loops, &analyses.dominators, blocks);
  remapInstructionsInBlocks(blocks, copies);
  ReplaceInstWithInst(
      fork->getTerminator(),
      BranchInst::Create(preheader, cast<BasicBlock>(copies[preheader]), condition));

  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (const auto& [from, to] : exits) {
    for (PHINode& phi : to->phis()) {
      Value* value = phi.getIncomingValueForBlock(from);
      Value* copy = copies.lookup(value);
      phi.addIncoming(copy != nullptr ? copy : value, cast<BasicBlock>(copies[from]));
    }
  }
  addStringMetadataToLoop(fallback, keeps_checks, 1);
  fallback->setLoopAlreadyUnrolled();
}

struct Plan {
  Loop* loop = nullptr;
  Value* all_pass = nullptr;
  SmallVector<Check> checks;
};

Plan plan_loop(Loop& loop, ScalarEvolution& evolution) {
  IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  Plan plan{&loop, builder.getTrue()};
  for (BasicBlock* block : loop.blocks()) {
    if (loop.isLoopExiting(block)) continue;
    const std::optional<Check> check = as_check(*block);
    Value* passes = check ? always_passes(*check, loop, evolution) : nullptr;
    if (passes == nullptr || passes == builder.getFalse()) continue;
    // The index may be poison where the loop would not have come to its check.
    plan.all_pass = builder.CreateAnd(builder.CreateFreeze(passes), plan.all_pass);
    plan.checks.push_back(*check);
  }
  return plan;
}

}  // namespace

bool hoist_checks(Function& kernel, const TargetTraits& traits) {
  LoopAnalyses analyses(kernel);
  const bool has_dropped = drop_needless_checks(kernel, analyses.evolution);
  std::vector<Plan> plans;
  for (Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (!can_copy(*loop)) continue;
    Plan plan = plan_loop(*loop, analyses.evolution);
    if (!plan.checks.empty()) plans.push_back(std::move(plan));
  }
  for (const Plan& plan : plans) {
    IRBuilder<> builder(plan.loop->getLoopPreheader()->getTerminator());
    add_fallback(*plan.loop,
                 traits.is_nvptx ? plan.all_pass : create_unanimous(builder, plan.all_pass),
                 analyses);
    for (const Check& check : plan.checks) check.drop();
    analyses.dominators.recalculate(kernel);
  }
  return has_dropped || !plans.empty();
}

}  // namespace plait::compiler
