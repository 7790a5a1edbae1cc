#include "compiler/cpu/analysis/walks.hpp"

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/cpu/analysis/overlap.hpp"
#include "compiler/cpu/vectorizer/addresses.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

// Each walk keeps a tile on the stack, and all pairs of accesses are compared.
constexpr size_t most_walks = 12;
constexpr size_t most_accesses = 32;
constexpr unsigned shortest_walk = 16;  // In turns.

bool is_transposable(const Instruction& access) {
  return is_contained({32U, 64U}, getLoadStoreType(&access)->getScalarSizeInBits());
}

class InnerLoop {
 public:
  InnerLoop(Loop& loop, LoopAnalyses& analyses, bool small)
      : loop_(loop),
        offsets_(analyses.evolution, small),
        dominators_(analyses.dominators),
        evolution_(analyses.evolution) {}

  // False if the loop can have no walk.
  bool examine() {
    for (BasicBlock* block : loop_.blocks()) {
      for (Instruction& instruction : *block) {
        if (runs_per_item(instruction) || isa<FenceInst>(instruction)) return false;
        if (isa<LoadInst, StoreInst>(instruction)) accesses_.push_back(&instruction);
      }
    }
    const unsigned most_turns = evolution_.getSmallConstantMaxTripCount(&loop_);
    return accesses_.size() <= most_accesses && loop_.getExitingBlock() == loop_.getLoopLatch() &&
           (most_turns == 0 || most_turns >= shortest_walk) &&
           evolution_.hasLoopInvariantBackedgeTakenCount(&loop_);
  }

  ArrayRef<Instruction*> accesses() const { return accesses_; }

  // In `row[k] = f(row[k - 1])` the load would have to wait for the store, so a phi takes its
  // place.
  void carry_stored_values() {
    SCEVExpander expander(evolution_, "first");
    Instruction* before = loop_.getLoopPreheader()->getTerminator();
    for (Instruction* access : SmallVector<Instruction*>(accesses_)) {
      auto* load = dyn_cast<LoadInst>(access);
      StoreInst* source = load != nullptr ? find_source(*load) : nullptr;
      if (source == nullptr) continue;
      const SCEV* start = evolution_.SplitIntoInitAndPostInc(&loop_, offsets_.address(*load)).first;
      if (isa<SCEVCouldNotCompute>(start) || !expander.isSafeToExpandAt(start, before)) continue;
      Value* pointer = expander.expandCodeFor(start, start->getType(), before);
      PHINode* carried = PHINode::Create(load->getType(), 2, "carried", loop_.getHeader()->begin());
      carried->addIncoming(
          IRBuilder<>(before).CreateAlignedLoad(load->getType(), pointer, load->getAlign()),
          before->getParent());
      carried->addIncoming(source->getValueOperand(), loop_.getLoopLatch());
      erase(accesses_, load);
      replace_and_erase(*load, carried);
    }
  }

  // 1 or -1 if the access moves on by one element in each turn, else 0.
  int direction(Instruction& access) const {
    Type* type = getLoadStoreType(&access);
    const auto* walk = dyn_cast<SCEVAddRecExpr>(offsets_.offset(access));
    if (walk == nullptr || walk->getLoop() != &loop_ ||
        !(type->isIntegerTy() || type->isFloatingPointTy()) ||
        !evolution_.isLoopInvariant(offsets_.base(access), &loop_)) {
      return 0;
    }
    const auto* step = dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution_));
    if (step == nullptr || step->getAPInt().abs() != bytes_of(access)) return 0;
    return step->getAPInt().isNegative() ? -1 : 1;
  }

  bool is_walk(Instruction& access) const {
    return direction(access) != 0 && runs_each_turn(access) &&
           all_of(accesses_, [&](Instruction* other) { return may_pass(access, *other); });
  }

  bool has_independent_turns() const {
    const auto is_simple = [&](PHINode& phi) {
      RecurrenceDescriptor reduction;
      return phi.getType()->isIntOrPtrTy() &&
             (isa<SCEVAddRecExpr>(evolution_.getSCEV(&phi)) ||
              RecurrenceDescriptor::isReductionPHI(&phi, &loop_, reduction));
    };
    return loop_.getNumBlocks() == 1 && all_of(loop_.getHeader()->phis(), is_simple) &&
           all_of(accesses_, [&](Instruction* access) { return is_walk(*access); });
  }

  std::optional<Walk> count_turns() const {
    SCEVExpander expander(evolution_, "turns");
    Type* type = Type::getInt64Ty(loop_.getHeader()->getContext());
    const SCEV* repeats = evolution_.getBackedgeTakenCount(&loop_);
    Instruction* before = loop_.getLoopPreheader()->getTerminator();
    if (!expander.isSafeToExpandAt(repeats, before)) return std::nullopt;
    Value* turns = expander.expandCodeFor(
        evolution_.getTripCountFromExitCount(repeats, type, &loop_), type, before);
    PHINode* turn = PHINode::Create(type, 2, "turn", loop_.getHeader()->begin());
    IRBuilder<> builder(loop_.getLoopLatch()->getTerminator());
    turn->addIncoming(builder.getInt64(0), loop_.getLoopPreheader());
    turn->addIncoming(builder.CreateAdd(turn, builder.getInt64(1)), loop_.getLoopLatch());
    return Walk{turn, turns};
  }

 private:
  bool runs_each_turn(const Instruction& access) const {
    return dominators_.dominates(access.getParent(), loop_.getLoopLatch());
  }

  // By how many bytes along its way the load is ahead of the store.
  std::optional<int64_t> lead(Instruction& load, Instruction& store) const {
    const std::optional<int64_t> bytes = offsets_.lead(load, store);
    const int way = direction(load);
    if (!bytes || way == 0 || getLoadStoreType(&load) != getLoadStoreType(&store))
      return std::nullopt;
    return *bytes * way;
  }

  // The store that wrote, in the turn before, what the load reads.
  StoreInst* find_source(LoadInst& load) const {
    StoreInst* source = nullptr;
    for (Instruction* other : accesses_) {
      if (!isa<StoreInst>(other) || are_apart(load, *other)) continue;
      if (source != nullptr || !runs_each_turn(*other) || lead(load, *other) != -bytes_of(load))
        return nullptr;
      source = cast<StoreInst>(other);
    }
    return runs_each_turn(load) ? source : nullptr;
  }

  // Whether the two may change places, as loads move up and stores move down.
  bool may_pass(Instruction& access, Instruction& other) const {
    const bool loads = isa<LoadInst>(access);
    if (&access == &other || (loads && isa<LoadInst>(other)) || are_apart(access, other)) {
      return true;
    }
    if (loads == isa<LoadInst>(other)) return false;
    Instruction& load = loads ? access : other;
    Instruction& store = loads ? other : access;
    const std::optional<int64_t> bytes = lead(load, store);
    return bytes >= bytes_of(load) || (bytes == 0 && dominators_.dominates(&load, &store));
  }

  Loop& loop_;
  Offsets offsets_;
  const DominatorTree& dominators_;
  ScalarEvolution& evolution_;
  SmallVector<Instruction*> accesses_;
};

}  // namespace

bool may_be_walk(Instruction& access, LoopAnalyses& analyses, bool small) {
  Loop* loop = analyses.loops.getLoopFor(access.getParent());
  if (loop == nullptr || !loop->isInnermost() || !is_transposable(access)) return false;
  InnerLoop inner(*loop, analyses, small);
  return inner.direction(access) != 0 && inner.examine();
}

Walks find_walks(const Divergence& shapes, bool small) {
  if (shapes.flow().loops().empty()) return {};
  const auto is_scattered = [&](const Instruction* access) {
    const Shape pointer = shapes.shape(getLoadStorePointerOperand(access));
    return plan_access(*access, pointer, small).pattern == AccessPattern::Scattered;
  };
  LoopAnalyses analyses(shapes.flow().function());
  Walks found{.suit_loop_vectorizer = true};
  for (Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    InnerLoop inner(*loop, analyses, small);
    const bool scatters = inner.examine() && any_of(inner.accesses(), is_scattered);
    if (scatters) inner.carry_stored_values();
    found.suit_loop_vectorizer &= scatters && inner.has_independent_turns();
    if (!scatters) continue;
    std::optional<Walk> counts;
    for (Instruction* access : inner.accesses()) {
      if (!is_transposable(*access) || found.by_access.size() == most_walks ||
          !is_scattered(access) || !inner.is_walk(*access)) {
        continue;
      }
      if (!counts) counts = inner.count_turns();
      if (!counts) break;
      const auto copy = [&](Value* value) {
        return new FreezeInst(value, "", access->getIterator());
      };
      found.by_access[access] = {copy(counts->turn), copy(counts->turns),
                                 inner.direction(*access) < 0};
    }
  }
  return found;
}

}  // namespace plait::compiler::cpu
