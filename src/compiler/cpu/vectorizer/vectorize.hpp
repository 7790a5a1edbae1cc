#pragma once

#include "compiler/cpu/analysis/walks.hpp"
#include "compiler/cpu/item_function.hpp"
#include "compiler/cpu/target.hpp"

namespace plait::compiler::cpu {

struct VectorSettings {
  VectorUnit unit;
  AxisOrder axes;
  bool small = false;  // As in LaunchFacts.
  // A group takes a little of many rows, and the next group what follows. Processors miss that.
  bool prefetches = false;
  Walks walks;  // Of the region at hand.
};

enum class Coverage {
  Whole,           // All lanes are on.
  WholeOrDecline,  // The same, but it may return false, having done nothing, if they soon part.
  Partial,         // A last argument counts the lanes that are on: at least one.
};

bool can_vectorize(const ControlFlow& region);

// A loop that waits for another work-item would wait forever on a lane that is held back.
bool may_wait_for_others(const ControlFlow& region);

// Whether several such updates of one address can be made as one.
bool can_combine(const llvm::AtomicRMWInst& atomic);

// Makes a function with the region's arguments, given for the first work-item, that runs the region
// for `width` work-items and returns true. The region must have the canonical form.
llvm::Function& vectorize(const ControlFlow& region, Width width, Coverage coverage,
                          const VectorSettings& settings);

}  // namespace plait::compiler::cpu
