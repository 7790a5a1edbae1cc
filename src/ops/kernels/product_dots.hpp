// A product in which `a` has few lines, as dot products along the depth. Each warp, or the one
// thread of a CPU's group, takes `warp_columns` columns, in tiles of `tile_rows` by `tile_columns`.
#include "product_words.hpp"

void multiply_tile(const Arguments& p, Place at) {
  const int member = thread_id() % target::warp;
  Words sums[tile_rows][tile_columns] = {};
  const auto add = [&](Index depth, int count) {
    Words a[tile_rows];
    UNROLLED(i, tile_rows) {
      a[i] = load_along_depth(p.a, {at.plane, min(at.row + i, p.rows - 1), depth}, count);
    }
    UNROLLED(j, tile_columns) {
      const Place line{at.plane, min(at.column + j, p.columns - 1), depth};
      const Words b = load_along_depth(p.b, line, count);
      UNROLLED(i, tile_rows) sums[i][j] = multiply_add(a[i], b, sums[i][j]);
    }
  };
  Index depth = member * vector_depth;
#pragma unroll threads == 1 ? 1 : 4
  for (; depth + vector_depth <= p.depth; depth += target::warp * vector_depth) {
    add(depth, vector_depth);
  }
  if (p.depth % vector_depth != 0 && depth < p.depth) add(depth, p.depth % vector_depth);

  UNROLLED(i, tile_rows) {
    Vec<Sum, tile_columns> row;
    UNROLLED(j, tile_columns) row[j] = sum_over_warp(sum_of_lanes(sums[i][j]));
    if (member != 0 || at.row + i >= p.rows) continue;
    finish(p, {at.plane, at.row + i, at.column}, row,
           count_before<tile_columns>(p.columns, at.column, tile_columns));
  }
}

void run(const Arguments& p) {
  const Index warp = group_id() * (threads / target::warp) + thread_id() / target::warp;
  const Index per_plane = divide_up(p.columns, warp_columns);
  const Index plane = quotient(warp, per_plane);
  if (plane >= p.planes) return;
  const Index first = modulo(warp, per_plane) * warp_columns;
  for (Index column = first; column < min(first + warp_columns, p.columns);
       column += tile_columns) {
    for (Index row = 0; row < p.rows; row += tile_rows) multiply_tile(p, {plane, row, column});
  }
}
