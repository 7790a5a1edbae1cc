#pragma once

#include <llvm/ADT/MapVector.h>

#include "compiler/cpu/analysis/walks.hpp"
#include "compiler/cpu/target.hpp"
#include "compiler/cpu/vectorizer/mask.hpp"

namespace plait::compiler::cpu {

// What has become of the scalar function's values in the vector function.
//
// A value has up to two forms in each row. A linear one has its first lane as a scalar, whether or
// not that lane is on. One that is not exactly linear has a wide form; for the others that is made
// on demand. Values that outlive their block are kept in variables, so that a block can be emitted
// several times and skipped at run time; SROA makes registers of them again.
class LaneValues {
 public:
  LaneValues(llvm::IRBuilderBase& builder, const Divergence& divergence, const VectorUnit& unit,
             bool small);

  llvm::IRBuilderBase& builder;
  const Divergence& divergence;
  const VectorUnit& unit;
  const bool small;          // As in LaunchFacts.
  bool favors_size = false;  // The code is rarely run, or would take too long to compile.
  const Walks* walks = nullptr;
  bool prefetches = false;    // As in VectorSettings.
  unsigned windows_left = 8;  // Each takes a millisecond to compile.

  unsigned lanes() const { return divergence.width().lanes; }
  Shape shape(const llvm::Value* value) const { return divergence.shape(value); }
  unsigned rows_of(const llvm::Value* value) const {
    return shape(value).by_row ? divergence.width().rows : 1;
  }

  llvm::Value* first(llvm::Value* value, unsigned row);
  llvm::Value* wide(llvm::Value* value, unsigned row);
  Mask condition(llvm::Value* value);

  void set_first(llvm::Value* value, unsigned row, llvm::Value* form);
  void set_wide(llvm::Value* value, unsigned row, llvm::Value* form);

  // Memory of the access's own, which all copies of its loop share.
  llvm::AllocaInst* tile(const llvm::Instruction& access, llvm::Type* type);

  // Gives the phis of `to` their values for the edge: in all lanes, or in those of `only`.
  void pass_edge(llvm::BasicBlock* from, llvm::BasicBlock* to, const Mask* only);
  // Defines the phis of `block` from what was passed to them.
  void enter(llvm::BasicBlock* block);

  // Marks the variables of these blocks as dead at the start of `at`, except what is passed to the
  // phis of `header`. Otherwise a skipped block's values would seem to last around a loop.
  void forget(llvm::ArrayRef<llvm::BasicBlock*> blocks, const llvm::BasicBlock* header,
              llvm::BasicBlock* at) const;

 private:
  enum Form : unsigned { First, Wide, PassedFirst, PassedWide };
  using Key = std::pair<const llvm::Value*, unsigned>;

  static Key key(const llvm::Value* value, Form form, unsigned row) {
    return {value, row * 4 + form};
  }
  llvm::AllocaInst* variable(llvm::Value* value, Form form, unsigned row);
  llvm::Value* load(llvm::Value* value, Form form, unsigned row);
  void store(llvm::Value* value, Form form, unsigned row, llvm::Value* to);
  llvm::Value* get(llvm::Value* value, Form form, unsigned row);
  void set(llvm::Value* value, Form form, unsigned row, llvm::Value* to);

  llvm::DenseSet<const llvm::Value*> lasting_;  // Beyond their block.
  llvm::DenseMap<Key, llvm::Value*> arguments_;
  llvm::DenseMap<Key, llvm::Value*> in_block_;
  llvm::DenseMap<Key, llvm::AllocaInst*> variables_;
  llvm::DenseMap<const llvm::Instruction*, llvm::AllocaInst*> tiles_;
};

}  // namespace plait::compiler::cpu
