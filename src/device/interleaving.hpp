#pragma once

#include "device/module.hpp"

namespace plait {

// A way for one thread to run several work-items side by side, which then share what is the same
// for all of them and have their loads in flight together.
//
// Such code is launched over threads. Along `axis`, each `run` consecutive threads take `items`
// consecutive runs of work-items.
struct Interleaving {
  uint32_t axis = 0;
  uint32_t items = 1;
  uint32_t run = 1;
  uint32_t group = 1;  // The work-items' local size along the axis.
  // For work-items that cooperate: `run` threads make one group. Otherwise each makes its own.
  bool keeps_groups = false;

  bool divides(const Size3& global_size) const {
    return global_size[axis] % (uint64_t{run} * items) == 0;
  }
  Size3 global_threads(Size3 global_size) const {
    global_size[axis] /= items;
    return global_size;
  }
  Size3 local_threads(Size3 local_size) const {
    local_size[axis] = keeps_groups ? run : 1;
    return local_size;
  }

  bool operator==(const Interleaving&) const = default;
};

}  // namespace plait
