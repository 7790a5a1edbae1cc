// Cuts an item function at its barriers. A region is all that a work-item can run from the start,
// or from one barrier, to the next barrier or the end. The tile's loop runs a region for every
// work-item before it goes on to the next.
#pragma once

#include <vector>

#include "compiler/cpu/group_state.hpp"
#include "compiler/cpu/item_function.hpp"
#include "compiler/cpu/item_memory.hpp"

namespace plait::compiler::cpu {

struct Region {
  // Stands for the end of the kernel where a region's index is expected: nothing returns to the
  // first region.
  static constexpr unsigned finished = 0;

  llvm::Function* function = nullptr;  // An item function with no barrier.
  std::vector<unsigned> successors;
  uint64_t pending_flag = 0;  // i8 in the group's state, if `Regions::may_part`.

  // The region sets `GroupState::row_is_busy` if it did anything. Once a work-item has not, no
  // later one of that row will.
  bool idles_to_row_end = false;
};

struct Regions {
  std::vector<Region> list;
  GroupState state;

  // False: the group goes on together, to the region in `GroupState::next_region`.
  // True: that is not proved, as when work-items return early. Each then remembers where it waits,
  // and sets that region's pending flag.
  bool may_part = false;
};

// Consumes `item`, which has the canonical form and no alloca. With `analyze` false nothing is
// assumed to be uniform.
Regions cut_at_barriers(llvm::Function& item, AxisOrder axes, ItemMemory& memory, bool analyze);

// Sets `idles_to_row_end` where all of a region's work is under a test like `local_id < count`.
void find_idle_row_ends(Region& region, AxisOrder axes);

}  // namespace plait::compiler::cpu
