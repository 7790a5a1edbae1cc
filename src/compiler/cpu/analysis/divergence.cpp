#include "compiler/cpu/analysis/divergence.hpp"

#include <map>

#include <llvm/IR/Instructions.h>

namespace plait::compiler::cpu {

using namespace llvm;

// Starts from the hope that all is uniform, and weakens shapes until nothing changes.
Divergence::Divergence(const ControlFlow& flow, Width width, ArrayRef<Shape> arguments)
    : flow_(flow), width_(width) {
  for (const Argument& argument : flow.function().args()) {
    shapes_[&argument] = arguments[argument.getArgNo()];
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock* block : flow.blocks()) {
      for (Instruction& instruction : *block) changed |= update(instruction);
    }
  }
}

bool Divergence::update(Instruction& instruction) {
  if (auto* branch = dyn_cast<BranchInst>(&instruction)) {
    const BasicBlock* block = branch->getParent();
    if (branch->isUnconditional() || shape(branch->getCondition()).is_uniform()) return false;
    if (!branches_.insert(block).second) return false;
    follow_paths({branch->getSuccessor(0), branch->getSuccessor(1)}, flow_.loop_of(block),
                 flow_.join(block));
    return true;
  }

  const auto* phi = dyn_cast<PHINode>(&instruction);
  Shape derived = phi != nullptr ? derive_phi(*phi)
                                 : derive_shape(instruction, width_.lanes,
                                                [this](const Value* it) { return shape(it); });
  derived.by_row &= width_.rows > 1;
  const auto [known, is_new] = shapes_.try_emplace(&instruction, derived);
  const Shape merged = known->second.merge(derived);
  return std::exchange(known->second, merged) != merged || is_new;
}

Shape Divergence::derive_phi(const PHINode& phi) const {
  if (loop_exits_.contains(phi.getParent())) return Shape::varying(true);
  std::optional<Shape> merged;
  for (const Value* incoming : phi.incoming_values()) {
    if (isa<Instruction>(incoming) && !shapes_.contains(incoming)) continue;  // Not visited yet.
    if (isa<UndefValue>(incoming)) continue;
    merged = merged ? merged->merge(shape(incoming)) : shape(incoming);
  }
  if (!meetings_.contains(phi.getParent())) return merged.value_or(Shape{});
  if (!merged || merged->stride == 0) return Shape::varying(true);
  merged->by_row = true;
  return merged->at_best(Linearity::Likely);
}

void Divergence::part_at_loop(const Loop& loop) {
  if (!loops_.insert(&loop).second) return;
  masked_.insert(loop.block_begin(), loop.block_end());
  SmallVector<BasicBlock*> exits;
  loop.getUniqueExitBlocks(exits);
  loop_exits_.insert(exits.begin(), exits.end());
  follow_paths(exits, loop.getParentLoop(), flow_.join(&loop));
}

// Labels each block with the last place at which the paths to it were apart. A block that gets two
// labels is where work-items meet again, so its phis differ between them.
void Divergence::follow_paths(ArrayRef<BasicBlock*> starts, const Loop* within,
                              const BasicBlock* join) {
  std::map<unsigned, const BasicBlock*> labels;  // By position.
  bool escaped = false;
  const auto reach = [&](const BasicBlock* block, const BasicBlock* label) {
    if (within != nullptr && (block == within->getHeader() || !within->contains(block))) {
      escaped = true;
      part_at_loop(*within);
      return;
    }
    const auto [known, is_new] = labels.try_emplace(flow_.position(block), label);
    if (is_new || known->second == label) return;
    meetings_.insert(block);
    known->second = nullptr;
  };

  for (const BasicBlock* start : starts) reach(start, start);
  if (starts.size() == 2 && starts[0] == starts[1]) meetings_.insert(starts[0]);
  for (auto entry = labels.begin(); entry != labels.end(); ++entry) {
    const BasicBlock* block = flow_.blocks()[entry->first];
    // A path that goes round the loop first comes to the join only in a later iteration.
    if (block == join && !escaped && std::next(entry) == labels.end()) return;
    masked_.insert(block);
    for (const BasicBlock* next : successors(block)) {
      const bool inner_back_edge = flow_.position(next) <= entry->first &&
                                   (within == nullptr || next != within->getHeader());
      if (!inner_back_edge) reach(next, entry->second != nullptr ? entry->second : block);
    }
  }
}

}  // namespace plait::compiler::cpu
