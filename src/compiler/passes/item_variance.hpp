// What differs between work-items that lie along one axis and run side by side.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace plait::compiler {

// What lies between a branch at which work-items may part and the block where they meet again.
struct Detour {
  llvm::SetVector<llvm::BasicBlock*> blocks;  // The branch's own comes first.
  llvm::BasicBlock* meeting = nullptr;        // Null if they never do.
};

struct ItemVariance {
  llvm::DenseSet<const llvm::Instruction*> varying;
  llvm::MapVector<llvm::BasicBlock*, Detour> detours;  // By the block that ends in the branch.
};

// Unless the work-items keep to one group, its id differs too.
ItemVariance find_item_variance(llvm::Function& kernel, unsigned axis, bool keeps_groups);

}  // namespace plait::compiler
