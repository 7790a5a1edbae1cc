#include "backend/common/shapes.hpp"

#include <algorithm>
#include <utility>

namespace plait::backend {
namespace {

// Zero if there is none.
uint64_t largest_divisor(uint64_t number, uint64_t limit, uint64_t multiple) {
  if (number % multiple != 0) return 0;
  uint64_t divisor = std::min(number, limit) / multiple * multiple;
  while (divisor != 0 && number % divisor != 0) divisor -= multiple;
  return divisor;
}

}  // namespace

Copy join_rows(Copy copy) {
  auto& [width, rows, slices] = copy.extent;
  const std::array sides{&copy.from, &copy.to};
  const auto on_both = [&](auto test) { return test(copy.from) && test(copy.to); };
  for (int round = 0; round < 2; ++round) {
    if (rows == 1 || on_both([&](const Place& side) { return side.row_pitch == copy.extent[0]; })) {
      width *= rows;
      rows = std::exchange(slices, 1);
      for (Place* side : sides) side->row_pitch = side->slice_pitch;
    }
  }
  if (on_both(
          [&](const Place& side) { return side.slice_pitch == side.row_pitch * copy.extent[1]; })) {
    rows *= std::exchange(slices, 1);
  }
  for (Place* side : sides) {
    if (rows == 1) side->row_pitch = width;
    if (slices == 1) side->slice_pitch = side->row_pitch * rows;
  }
  return copy;
}

Copy part_of(Copy copy, const Size3& origin, const Size3& extent) {
  for (Place* side : {&copy.from, &copy.to}) {
    side->offset += origin[0] + origin[1] * side->row_pitch + origin[2] * side->slice_pitch;
  }
  copy.extent = extent;
  return copy;
}

Size3 fit_local_size(const Size3& global_size, const Size3& limit, uint64_t items, uint64_t lanes) {
  Size3 local{1, 1, 1};
  for (size_t axis = 0; axis < local.size(); ++axis) {
    const uint64_t room = std::clamp<uint64_t>(items / volume(local), 1, limit[axis]);
    const uint64_t whole_vectors = axis == 0 ? largest_divisor(global_size[0], room, lanes) : 0;
    local[axis] = whole_vectors != 0 ? whole_vectors : largest_divisor(global_size[axis], room, 1);
  }
  return local;
}

}  // namespace plait::backend
