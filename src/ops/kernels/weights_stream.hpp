// Quantized weights times few lines on a CPU, which decodes panels as they stream from memory.
#include "weights_dots.hpp"

constexpr int vectors = panel_height / lanes;

using Sums = Floats[tile_lines][vectors];

template <class Weights>
void multiply_panel(Sums& sums, const Weights& weights, const auto& batch, Index row, Index first) {
  using Format = Weights::Type;
  const GLOBAL uchar* panel = panel_at(weights, batch.plane, row);
  const GLOBAL InputBlock* lines[tile_lines];
  UNROLLED(i, tile_lines) lines[i] = input_slab(batch.p, 0, batch.tile_line(first, i));
#pragma nounroll
  for (Index step = 0; step < batch.p.depth / Format::step; ++step) {
    add_step<Format>(sums, panel, 0, step, [&](int line) { return lines[line]; });
  }
}

void run(const Arguments& p) {
  for_each_share<tile_lines>(p, [&](const auto& output, const auto& batch, Index row, Index first) {
#pragma nounroll
    for (const Index end = min(row + group_rows, output.rows); row < end; row += panel_height) {
      Sums sums = {}, gates = {};
      multiply_panel(sums, output.weights, batch, row, first);
      if constexpr (requires { output.gate.start; })
        multiply_panel(gates, output.gate, batch, row, first);
      UNROLLED(i, tile_lines) {
        if (first + i >= batch.count) continue;
        UNROLLED(v, vectors) {
          output.finish(batch.line(first + i), row + v * lanes, sums[i][v], gates[i][v]);
        }
      }
    }
  });
}
