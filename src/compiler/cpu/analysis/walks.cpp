#include "compiler/cpu/analysis/walks.hpp"

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/cpu/vectorizer/addresses.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/ir/loop_analyses.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

// Each walk keeps a tile on the stack, and all pairs of accesses are compared.
constexpr size_t most_walks = 12;
constexpr size_t most_accesses = 32;

bool excludes(const Instruction& access, const Instruction& other) {
  const MDNode* outside = access.getMetadata(LLVMContext::MD_noalias);
  const MDNode* inside = other.getMetadata(LLVMContext::MD_alias_scope);
  return outside != nullptr && inside != nullptr &&
         all_of(inside->operands(),
                [&](const MDOperand& scope) { return is_contained(outside->operands(), scope); });
}

bool are_apart(const Instruction& a, const Instruction& b) {
  const auto is_in = [&](unsigned space) {
    return (getLoadStoreAddressSpace(&a) == space ? 1 : 0) +
           (getLoadStoreAddressSpace(&b) == space ? 1 : 0);
  };
  const bool one_is_private = is_in(0) == 1 && is_in(address_space::generic) == 0;
  return one_is_private || a.hasMetadata(LLVMContext::MD_invariant_load) ||
         b.hasMetadata(LLVMContext::MD_invariant_load) || excludes(a, b) || excludes(b, a);
}

int64_t bytes_of(const Instruction& access) {
  return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

class InnerLoop {
 public:
  InnerLoop(Loop& loop, LoopAnalyses& analyses, bool small)
      : loop_(loop),
        small_(small),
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
      const SCEV* start = evolution_.SplitIntoInitAndPostInc(&loop_, address(*load)).first;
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

  bool is_walk(Instruction& access) const {
    return steps_by_one(access) && runs_each_turn(access) &&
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
  const SCEV* address(Instruction& access) const {
    return evolution_.getSCEV(getLoadStorePointerOperand(&access));
  }

  // In a small buffer the low 32 bits say all, and in them it is no matter where an `int` may wrap.
  const SCEV* offset(Instruction& access) const {
    return evolution_.getTruncateOrNoop(evolution_.removePointerBase(address(access)),
                                        IntegerType::get(access.getContext(), small_ ? 32 : 64));
  }

  bool runs_each_turn(const Instruction& access) const {
    return dominators_.dominates(access.getParent(), loop_.getLoopLatch());
  }

  // By how many bytes the load is ahead of the store, if always by the same.
  std::optional<int64_t> lead(Instruction& load, Instruction& store) const {
    if (getLoadStoreType(&load) != getLoadStoreType(&store) ||
        evolution_.getPointerBase(address(load)) != evolution_.getPointerBase(address(store))) {
      return std::nullopt;
    }
    const auto* difference =
        dyn_cast<SCEVConstant>(evolution_.getMinusSCEV(offset(load), offset(store)));
    return difference != nullptr ? difference->getAPInt().trySExtValue() : std::nullopt;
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
    return steps_by_one(load) && runs_each_turn(load) ? source : nullptr;
  }

  bool steps_by_one(Instruction& access) const {
    Type* type = getLoadStoreType(&access);
    const auto* walk = dyn_cast<SCEVAddRecExpr>(offset(access));
    if (walk == nullptr || walk->getLoop() != &loop_ ||
        !evolution_.isLoopInvariant(evolution_.getPointerBase(address(access)), &loop_))
      return false;
    const auto* step = dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution_));
    return (type->isIntegerTy() || type->isFloatingPointTy()) && step != nullptr &&
           step->getAPInt() * 8 == type->getScalarSizeInBits();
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
  bool small_;
  const DominatorTree& dominators_;
  ScalarEvolution& evolution_;
  SmallVector<Instruction*> accesses_;
};

}  // namespace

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
      const unsigned bits = getLoadStoreType(access)->getScalarSizeInBits();
      if ((bits != 32 && bits != 64) || found.by_access.size() == most_walks ||
          !is_scattered(access) || !inner.is_walk(*access)) {
        continue;
      }
      if (!counts && !(counts = inner.count_turns())) break;
      const auto copy = [&](Value* value) {
        return new FreezeInst(value, "", access->getIterator());
      };
      found.by_access[access] = {copy(counts->turn), copy(counts->turns)};
    }
  }
  return found;
}

}  // namespace plait::compiler::cpu
