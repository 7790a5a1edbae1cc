// Decodes panels for a GPU's tensor cores. A group takes `group_columns` of one panel, and a warp
// 32 columns of eight rows at a time, so that it reads and writes whole sectors.
#include "tensors.hpp"

void run(const Arguments& p) {
  constexpr int lanes = 8;
  constexpr int turn_columns = threads / panel_height * lanes;
  constexpr int turns = group_columns / turn_columns;
  const Index per_panel = divide_up(p.columns, group_columns);
  const uint thread = thread_id();
  const Index row = quotient(group_id(), per_panel) * panel_height + thread / 4 % panel_height;
  const Index first =
      modulo(group_id(), per_panel) * group_columns + thread / 64 * 32 + thread % 4 * lanes;
  if (row >= p.rows) return;
  Vec<float, lanes> values[turns];
  const auto exists = [&](int turn) {
    return p.columns % group_columns == 0 || first + turn * turn_columns < p.columns;
  };
  UNROLLED(turn, turns) {
    if (exists(turn)) values[turn] = load<lanes>(p.panels, {0, row, first + turn * turn_columns});
  }
  UNROLLED(turn, turns) {
    if (exists(turn)) store(p.decoded, {0, row, first + turn * turn_columns}, values[turn]);
  }
}
