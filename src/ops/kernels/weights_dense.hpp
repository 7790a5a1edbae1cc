// Real weights times few lines, as dot products. A warp, or the one thread of a CPU's group, takes
// `tile_rows` rows and `tile_lines` lines at a time.
#include "weights.hpp"

using Floats = Vec<float, lanes>;
using Totals = Vec<float, tile_rows>[tile_lines];

template <int N>
void add_products(Vec<float, N>& sums, Floats a, Floats b) {
  if constexpr (N == lanes) {
    sums += a * b;
  } else {
    UNROLLED(k, lanes) sums += a[k] * b[k];
  }
}

void multiply_rows(Totals& totals, const auto& weights, const auto& batch, Index row, Index rows,
                   Index first) {
  const auto& p = batch.p;
  Index lines[tile_lines];
  UNROLLED(i, tile_lines) lines[i] = batch.input_line(first + i);
  // A GPU has no use for lanes of sums.
  constexpr int sum_lanes = threads == 1 ? lanes : 1;
  Vec<float, sum_lanes> sums[tile_lines][tile_rows] = {};
  const auto add = [&](Index column, int count) {
    Floats input[tile_lines];
    UNROLLED(i, tile_lines)
    input[i] = cast<float>(load<lanes>(p.input, {lines[i], 0, column}, count));
    UNROLLED(j, tile_rows) {
      const Index line = min(row + j, rows - 1);
      if constexpr (threads == 1) prefetch(weights, {batch.plane, line + tile_rows, column});
      const Floats values = cast<float>(load<lanes>(weights, {batch.plane, line, column}, count));
      UNROLLED(i, tile_lines) add_products(sums[i][j], values, input[i]);
    }
  };
  Index column = thread_id() % target::warp * lanes;
#pragma unroll threads == 1 || tile_lines> 1 ? 1 : 4
  for (; column + lanes <= p.depth; column += target::warp * lanes) add(column, lanes);
  if (p.depth % lanes != 0 && column < p.depth) add(column, p.depth % lanes);
  UNROLLED(i, tile_lines) {
    UNROLLED(j, tile_rows) totals[i][j] = sum_over_warp(sum_of_lanes(sums[i][j]));
  }
}

void run(const Arguments& p) {
  for_each_share<tile_lines>(p, [&](const auto& output, const auto& batch, Index row, Index first) {
    const Index end = min(row + group_rows, output.rows);
    row += thread_id() / target::warp * tile_rows;
#pragma nounroll
    for (; row < end; row += threads / target::warp * tile_rows) {
      Totals sums, gates = {};
      multiply_rows(sums, output.weights, batch, row, output.rows, first);
      if constexpr (requires { output.gate.start; }) {
        multiply_rows(gates, output.gate, batch, row, output.rows, first);
      }
      if (thread_id() % target::warp != 0) continue;
      UNROLLED(i, tile_lines) {
        if (first + i < batch.count) output.finish(batch.line(first + i), row, sums[i], gates[i]);
      }
    }
  });
}
