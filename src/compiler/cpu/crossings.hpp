#pragma once

#include <llvm/ADT/MapVector.h>

#include "compiler/cpu/analysis/divergence.hpp"
#include "compiler/cpu/group_state.hpp"
#include "compiler/cpu/item_memory.hpp"

namespace plait::compiler::cpu {

// Decides how each value gets across a barrier: cheap ones are computed again, uniform ones are
// kept once for the group, and the others for each work-item.
class Crossings {
 public:
  using Restored = llvm::DenseMap<llvm::Value*, llvm::Value*>;

  // `group` describes the item function over a whole group. Without it, all is kept per work-item.
  Crossings(const Divergence* group, ItemMemory& memory, GroupState& state)
      : group_(group), memory_(memory), state_(state) {}

  // Gives `value` of the item function at the start of the region that `builder` is in.
  llvm::Value* restore(llvm::IRBuilderBase& builder, llvm::Value* value, Restored& restored);

  // Saves `copy`, a region's copy of `original`, if any region restores that from memory.
  void save(llvm::Instruction& copy, llvm::Instruction& original) const;

 private:
  bool is_uniform(const llvm::Value* value) const;
  unsigned cost_to_recompute(llvm::Value* value);
  llvm::Value* load(llvm::IRBuilderBase& builder, llvm::Instruction& value);

  const Divergence* group_;
  ItemMemory& memory_;
  GroupState& state_;
  llvm::DenseMap<llvm::Value*, unsigned> costs_;
  llvm::DenseMap<llvm::Instruction*, uint64_t> offsets_;
};

// In loops with a barrier, rewrites an index that starts apart for each work-item and moves by
// uniform steps as its start plus a uniform sum. It can then be computed again, with its stride.
void split_inductions(const Divergence& group);

}  // namespace plait::compiler::cpu
