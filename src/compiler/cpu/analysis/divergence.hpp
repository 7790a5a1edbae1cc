#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>

#include "compiler/cpu/analysis/control_flow.hpp"
#include "compiler/cpu/analysis/shape.hpp"

namespace plait::compiler::cpu {

// The work-items that run as one: `lanes` neighbours along one axis, in `rows` rows of another.
struct Width {
  unsigned lanes = 1;
  unsigned rows = 1;

  unsigned items() const { return lanes * rows; }
  bool operator==(const Width&) const = default;
};

// The shape of every value of a function, and the branches and loops at which work-items part.
// The function must always return.
class Divergence {
 public:
  Divergence(const ControlFlow& flow, Width width, llvm::ArrayRef<Shape> arguments);

  const ControlFlow& flow() const { return flow_; }
  Width width() const { return width_; }

  Shape shape(const llvm::Value* value) const { return shapes_.lookup(value); }
  bool branch_diverges(const llvm::BasicBlock* block) const { return branches_.contains(block); }
  // Work-items may leave it in different iterations, or by different exits.
  bool loop_diverges(const llvm::Loop* loop) const { return loops_.contains(loop); }
  // Only some of the work-items may run it.
  bool is_masked(const llvm::BasicBlock* block) const { return masked_.contains(block); }

 private:
  bool update(llvm::Instruction& instruction);
  Shape derive_phi(const llvm::PHINode& phi) const;
  void part_at_loop(const llvm::Loop& loop);
  void follow_paths(llvm::ArrayRef<llvm::BasicBlock*> starts, const llvm::Loop* within,
                    const llvm::BasicBlock* join);

  const ControlFlow& flow_;
  Width width_;
  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> branches_;
  llvm::SmallPtrSet<const llvm::Loop*, 4> loops_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> masked_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> meetings_;    // Of paths that have parted.
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> loop_exits_;  // Of loops that diverge.
};

}  // namespace plait::compiler::cpu
