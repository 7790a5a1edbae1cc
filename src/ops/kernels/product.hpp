// What the kernels of matrix products share. For each plane, c[i][j] is the sum over k of
// a[i][k] b[j][k]: the rows of both operands are "lines", and their columns are the "depth".
#pragma once

#include "tensors.hpp"

using Sum = SumType::Bits;

// Stores finished sums, scaled if the product has factors.
template <Along Way = Along::Columns, int N>
void finish(const auto& p, Place at, Vec<Sum, N> sums, int count) {
  if constexpr (requires { p.alpha; }) {
    using Factor = decltype(p.alpha);
    // As in BLAS, a factor of zero also silences NaN.
    Vec<Factor, N> result = p.alpha != 0 ? cast<Factor>(sums) * p.alpha : Factor(0);
    if (p.beta != 0) result += cast<Factor>(load<N, Way>(p.addend, at, count)) * p.beta;
    store<Way>(p.c, at, result, count);
  } else {
    store<Way>(p.c, at, sums, count);
  }
}

// A group's share: a tile of one plane, over one of `p.splits` stretches of the depth.
struct Tile {
  Index plane;
  Index row;
  Index column;
  Index first_depth;
  Index end_depth;
  Index result_plane;
};

// Groups that run together lie in a band of tiles, and so share their operands in the cache.
template <int Rows, int Columns>
Tile locate_tile(const auto& p) {
  constexpr Index band = 16;
  const Index down = divide_up(p.rows, Rows);
  const Index across = divide_up(p.columns, Columns);
  const Index result_plane = quotient(group_id(), down * across);
  const Index tile = modulo(group_id(), down * across);
  const Index band_start = quotient(tile, band * across) * band;
  const Index height = down % band == 0 ? band : min(down - band_start, band);
  const Index within = modulo(tile, band * across);
  const Index first_depth = modulo(result_plane, p.splits) * p.split_depth;
  return {.plane = quotient(result_plane, p.splits),
          .row = (band_start + modulo(within, height)) * Rows,
          .column = quotient(within, height) * Columns,
          .first_depth = first_depth,
          .end_depth = min(first_depth + p.split_depth, p.depth),
          .result_plane = result_plane};
}
