#include "compiler/cpu/vectorizer/linearizer.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/cpu/vectorizer/agreement.hpp"
#include "compiler/cpu/vectorizer/branching.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/cpu/vectorizer/widen.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

size_t instruction_count(ArrayRef<BasicBlock*> blocks) {
  size_t count = 0;
  for (const BasicBlock* block : blocks) count += block->size();
  return count;
}

bool touches_memory(const BasicBlock* block) {
  return any_of(*block, [](const Instruction& it) { return it.mayReadOrWriteMemory(); });
}

// Running such a block with no lane on costs less than a branch that may be mispredicted.
bool is_cheap_to_speculate(const BasicBlock& block) {
  constexpr size_t limit = 16;
  return block.size() <= limit && all_of(block, [](const Instruction& instruction) {
           return isa<PHINode, BranchInst>(instruction) ||
                  (!instruction.mayReadFromMemory() && !instruction.isIntDivRem() &&
                   isSafeToSpeculativelyExecute(&instruction));
         });
}

// A mask that is kept in variables has their addresses for rows.
Mask make_mask_variables(IRBuilderBase& builder, const Mask& like) {
  Mask variables;
  for (const Value* row : like.rows)
    variables.rows.push_back(make_variable(builder, row->getType()));
  return variables;
}

Mask load_mask(IRBuilderBase& builder, const Mask& variables) {
  Mask mask;
  for (Value* row : variables.rows) {
    mask.rows.push_back(builder.CreateLoad(cast<AllocaInst>(row)->getAllocatedType(), row));
  }
  return mask;
}

void store_mask(IRBuilderBase& builder, const Mask& mask, const Mask& variables) {
  for (const auto [row, variable] : zip(mask.rows, variables.rows))
    builder.CreateStore(row, variable);
}

Mask empty_like(const Mask& mask) {
  return {
      SmallVector<Value*, 4>(mask.rows.size(), Constant::getNullValue(mask.rows[0]->getType()))};
}

}  // namespace

// Copies the blocks from `entry` up to `stop`, which all paths reach, and leaves the builder there.
class Linearizer::Copier {
 public:
  Copier(Linearizer& outer, BasicBlock* entry, BasicBlock* stop, const Mask& mask, Scope scope)
      : outer_(outer),
        builder_(outer.builder_),
        entry_(entry),
        stop_(stop),
        mask_(mask),
        scope_(scope) {}

  void run() {
    BasicBlock* end = copies_[stop_] = make_block(builder_, "end");
    builder_.CreateBr(copy_of(entry_));
    while (!pending_.empty()) {
      BasicBlock* block = pending_.pop_back_val();
      builder_.SetInsertPoint(copies_[block]);
      copy(block);
    }
    builder_.SetInsertPoint(end);
  }

 private:
  BasicBlock* copy_of(BasicBlock* block) {
    BasicBlock*& copy = copies_[block];
    if (copy == nullptr) {
      copy = make_block(builder_, block->getName());
      pending_.push_back(block);
    }
    return copy;
  }

  BasicBlock* edge(BasicBlock* from, BasicBlock* to) {
    const IRBuilderBase::InsertPointGuard restore(builder_);
    BasicBlock* block = make_block(builder_, "edge");
    builder_.SetInsertPoint(block);
    // Other lanes may come to `stop` by other ways.
    const bool blends = to == stop_ && !mask_.is_full() && !outer_.flow_.loops().isLoopHeader(to);
    outer_.values_.pass_edge(from, to, blends ? &mask_ : nullptr);
    builder_.CreateBr(copy_of(to));
    return block;
  }

  void copy(BasicBlock* block) {
    const ControlFlow& flow = outer_.flow_;
    if (const Loop* loop = outer_.loop_begun_by(block, scope_)) {
      if (outer_.divergence_.loop_diverges(loop)) {
        Frontier frontier;
        outer_.run_loop(*loop, mask_, frontier);
        return meet(frontier, {loop->getParentLoop(), flow.join(loop)});
      }
      outer_.loop_copies_.push_back({loop, builder_.GetInsertBlock(), false});
    }
    outer_.emit_body(block, mask_);
    const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    if (branch == nullptr) {
      builder_.CreateBr(copy_of(nullptr));
    } else if (branch->isUnconditional()) {
      builder_.CreateBr(edge(block, branch->getSuccessor(0)));
    } else if (outer_.divergence_.branch_diverges(block)) {
      part(block, *branch);
    } else {
      Value* condition = outer_.values_.first(branch->getCondition(), 0);
      BasicBlock* if_true = edge(block, branch->getSuccessor(0));
      builder_.CreateCondBr(condition, if_true, edge(block, branch->getSuccessor(1)));
    }
  }

  void part(BasicBlock* block, const BranchInst& branch) {
    BasicBlock* join = outer_.flow_.join(block);
    if (mask_.is_full()) {
      const BlockSet parted = blocks_before({branch.getSuccessor(0), branch.getSuccessor(1)}, join);
      constexpr size_t worth_declining = 24;
      const bool declines = outer_.may_decline_after_.contains(block) &&
                            instruction_count(parted.getArrayRef()) >= worth_declining;
      if (declines || outer_.affords_second_copy(parted.getArrayRef())) {
        follow_if_agreed(block, branch);
      }
      if (declines) {
        builder_.CreateRet(builder_.getFalse());
        return;
      }
    }
    Frontier frontier;
    outer_.take_edges(block, mask_, frontier);
    meet(frontier, {outer_.flow_.loop_of(block), join});
  }

  void follow_if_agreed(BasicBlock* block, const BranchInst& branch) {
    LaneValues& values = outer_.values_;
    const auto all_take = [&](bool side) {
      if (is_settled_by_ends(values, branch.getCondition())) {
        return holds_in_all_lanes(values, branch.getCondition(), side);
      }
      const Mask condition = values.condition(branch.getCondition());
      return side ? condition.all(builder_) : builder_.CreateNot(condition.any(builder_));
    };
    for (const bool side : {true, false}) {
      Value* agreed = all_take(side);
      BasicBlock* otherwise = make_block(builder_, "mixed");
      builder_.CreateCondBr(agreed, edge(block, branch.getSuccessor(side ? 0 : 1)), otherwise);
      builder_.SetInsertPoint(otherwise);
    }
  }

  void meet(Frontier& frontier, Scope scope) {
    outer_.drain(frontier, scope);
    builder_.CreateBr(copy_of(scope.stop));
  }

  Linearizer& outer_;
  IRBuilderBase& builder_;
  BasicBlock* entry_;
  BasicBlock* stop_;
  const Mask& mask_;
  Scope scope_;
  DenseMap<BasicBlock*, BasicBlock*> copies_;
  SmallVector<BasicBlock*> pending_;
};

bool Linearizer::Scope::contains(const BasicBlock* block) const {
  return block != stop &&
         (loop == nullptr || (loop->contains(block) && block != loop->getHeader()));
}

Linearizer::Linearizer(LaneValues& values, bool may_decline)
    : values_(values),
      builder_(values.builder),
      divergence_(values.divergence),
      flow_(divergence_.flow()) {
  // Second copies may double the code, and do more for a small function.
  copy_budget_ = std::min<int64_t>(flow_.function().getInstructionCount(), 4000) + 400;
  for (const BasicBlock* block : flow_.blocks()) {
    const auto may_decline_after = [&](const BasicBlock* it) {
      return may_decline_after_.contains(it);
    };
    if (may_decline && !touches_memory(block) && all_of(predecessors(block), may_decline_after)) {
      may_decline_after_.insert(block);
    }
  }
}

void Linearizer::emit(const Mask& mask) {
  Copier(*this, &flow_.function().getEntryBlock(), nullptr, mask, {}).run();
  builder_.CreateRet(builder_.getTrue());
  for (const LoopCopy& copy : loop_copies_) {
    values_.forget(copy.loop->getBlocks(), copy.loop->getHeader(), copy.header);
    if (!copy.is_full) continue;
    SmallVector<BasicBlock*> exits;
    copy.loop->getUniqueExitBlocks(exits);
    values_.forget(exits, nullptr, copy.header);
  }
}

void Linearizer::emit_body(BasicBlock* block, const Mask& mask) {
  values_.enter(block);
  for (Instruction& instruction : *block) {
    if (!isa<PHINode>(instruction) && !instruction.isTerminator())
      widen(values_, instruction, mask);
  }
}

bool Linearizer::affords_second_copy(ArrayRef<BasicBlock*> blocks) {
  const auto size = static_cast<int64_t>(instruction_count(blocks) * divergence_.width().rows);
  if (size > copy_budget_ || none_of(blocks, touches_memory)) return false;
  copy_budget_ -= size;
  return true;
}

const Loop* Linearizer::loop_begun_by(const BasicBlock* block, Scope scope) const {
  const Loop* loop = flow_.loop_of(block);
  return loop != nullptr && loop != scope.loop && loop->getHeader() == block ? loop : nullptr;
}

void Linearizer::arrive(Frontier& frontier, BasicBlock* block, const Mask& mask) {
  const auto [waiting, is_first] = frontier.try_emplace(flow_.position(block), mask);
  if (!is_first) waiting->second = waiting->second.unite(builder_, mask);
}

void Linearizer::guard(const Mask& mask, function_ref<void(const Mask&)> body) {
  emit_if(builder_, mask.any(builder_), [&] { body({mask.rows, true}); });
}

// Leaves in the frontier only the blocks that are out of scope.
void Linearizer::drain(Frontier& frontier, Scope scope) {
  for (auto next = frontier.begin(); next != frontier.end();) {
    BasicBlock* block = flow_.blocks()[next->first];
    if (scope.contains(block)) {
      run_node(block, next->second, frontier, scope);
      next = frontier.erase(next);
    } else {
      ++next;
    }
  }
}

// Where the piece that begins at `start` ends, if nothing else enters it and it stays in scope.
BasicBlock* Linearizer::end_of_piece(BasicBlock* start, Scope scope, BlockSet& blocks) const {
  const Loop* loop = loop_begun_by(start, scope);
  BasicBlock* end = loop != nullptr ? flow_.join(loop) : flow_.join(start);
  const BlockSet piece = blocks_before(start, end);
  const auto is_inside = [&](BasicBlock* block) { return piece.contains(block); };
  for (BasicBlock* block : drop_begin(piece)) {
    if (!scope.contains(block) || !all_of(predecessors(block), is_inside)) return nullptr;
  }
  if (loop == nullptr && any_of(predecessors(start), is_inside)) return nullptr;
  blocks.insert_range(piece);
  return end;
}

void Linearizer::run_node(BasicBlock* block, const Mask& mask, Frontier& frontier, Scope scope) {
  BlockSet blocks;
  BasicBlock* end = end_of_piece(block, scope, blocks);
  if (end == nullptr) {
    if (const Loop* loop = loop_begun_by(block, scope)) return run_loop(*loop, mask, frontier);
    if (is_cheap_to_speculate(*block)) {
      emit_body(block, mask);
    } else {
      guard(mask, [&](const Mask& active) { emit_body(block, active); });
    }
    return take_edges(block, mask, frontier);
  }

  const auto is_covered = [&](BasicBlock* it) { return blocks.contains(it); };
  while (scope.contains(end) && all_of(predecessors(end), [&](BasicBlock* from) {
           return is_covered(from) || flow_.position(from) >= flow_.position(end);
         })) {
    BasicBlock* further = end_of_piece(end, scope, blocks);
    if (further == nullptr) break;
    end = further;
  }
  const auto copy = [&](const Mask& active) { Copier(*this, block, end, active, scope).run(); };
  if (blocks.size() == 1 && block->getSingleSuccessor() && is_cheap_to_speculate(*block)) {
    copy(mask);
  } else {
    guard(mask, copy);
  }
  arrive(frontier, end, mask);
}

void Linearizer::take_edges(BasicBlock* block, const Mask& mask, Frontier& frontier) {
  const auto& branch = *cast<BranchInst>(block->getTerminator());
  for (unsigned side = 0; side < branch.getNumSuccessors(); ++side) {
    BasicBlock* next = branch.getSuccessor(side);
    const Mask taking =
        branch.isConditional()
            ? mask.where(builder_, values_.condition(branch.getCondition()), side == 0)
            : mask;
    // Lanes that do not go round a loop again never look at its phis.
    values_.pass_edge(block, next, flow_.loops().isLoopHeader(next) ? nullptr : &taking);
    arrive(frontier, next, taking);
  }
}

void Linearizer::run_loop(const Loop& loop, const Mask& mask, Frontier& frontier) {
  SmallVector<BasicBlock*> exit_blocks;
  loop.getUniqueExitBlocks(exit_blocks);
  MapVector<BasicBlock*, Mask> exits;
  for (BasicBlock* exit : exit_blocks) {
    store_mask(builder_, empty_like(mask), exits[exit] = make_mask_variables(builder_, mask));
  }
  Mask remaining = mask;
  if (mask.is_full()) {
    if (affords_second_copy(loop.getBlocks())) {
      remaining = iterate(loop, mask, exits);
    } else {
      // The same mask, but in a form that `iterate` does not take for constant.
      const Mask variables = make_mask_variables(builder_, mask);
      store_mask(builder_, mask, variables);
      remaining = {load_mask(builder_, variables).rows, true};
    }
  }
  guard(remaining, [&](const Mask& active) { iterate(loop, active, exits); });
  for (const auto& [exit, variables] : exits)
    arrive(frontier, exit, load_mask(builder_, variables));
}

// Runs the loop while any lane is in it or, if the mask is full, while all are. Returns the lanes
// that are still in it.
Mask Linearizer::iterate(const Loop& loop, const Mask& mask,
                         const MapVector<BasicBlock*, Mask>& exits) {
  const bool is_full = mask.is_full();
  const Mask variables = make_mask_variables(builder_, mask);
  store_mask(builder_, mask, variables);
  BasicBlock* header = make_block(builder_, is_full ? "full_loop" : "masked_loop");
  builder_.CreateBr(header);
  builder_.SetInsertPoint(header);
  loop_copies_.push_back({&loop, header, is_full});

  Frontier frontier;
  const Scope scope{&loop};
  run_node(loop.getHeader(), is_full ? mask : Mask{load_mask(builder_, variables).rows, true},
           frontier, scope);
  drain(frontier, scope);
  for (const auto& [exit, left] : exits) {
    const Mask& leaving = frontier.at(flow_.position(exit));
    store_mask(builder_, is_full ? leaving : load_mask(builder_, left).unite(builder_, leaving),
               left);
  }
  Mask staying = frontier.at(flow_.position(loop.getHeader()));
  store_mask(builder_, staying, variables);
  BasicBlock* after = make_block(builder_, "left");
  builder_.CreateCondBr(is_full ? staying.all(builder_) : staying.any(builder_), header, after);
  builder_.SetInsertPoint(after);
  return staying;
}

}  // namespace plait::compiler::cpu
