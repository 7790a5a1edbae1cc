// Arithmetic on commands that every back end needs.
#pragma once

#include <algorithm>

#include "base/overloaded.hpp"
#include "device/commands.hpp"

namespace plait::backend {

// The same copy, with rows and slices that follow one another on both sides joined, and with
// pitches that are valid in every dimension.
Copy join_rows(Copy copy);

// A local size that divides `global_size`, of at most `items` work-items. Its width is a multiple
// of `lanes` where that is possible.
Size3 fit_local_size(const Size3& global_size, const Size3& limit, uint64_t items, uint64_t lanes);

// Cuts `extent` into boxes no larger than `largest`, and calls `visit(origin, size)` for each.
void for_each_box(const Size3& extent, const Size3& largest, auto visit) {
  for (uint64_t z = 0; z < extent[2]; z += largest[2]) {
    for (uint64_t y = 0; y < extent[1]; y += largest[1]) {
      for (uint64_t x = 0; x < extent[0]; x += largest[0]) {
        visit(Size3{x, y, z},
              Size3{std::min(largest[0], extent[0] - x), std::min(largest[1], extent[1] - y),
                    std::min(largest[2], extent[2] - z)});
      }
    }
  }
}

Copy part_of(Copy copy, const Size3& origin, const Size3& extent);

}  // namespace plait::backend
