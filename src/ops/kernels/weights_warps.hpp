// Quantized weights times few lines on a GPU. A group takes a panel, and each four of its threads a
// step of the depth, so that all loads are of 16 bytes. Without prepared `blocks`, the group
// quantizes its one line itself, which saves a launch.
#include "weights_dots.hpp"

constexpr int team = panel_height / lanes;
constexpr int warps = threads / target::warp;

using Sums = Floats[tile_lines][1];

SHARED InputBlock own_input[own_blocks];
SHARED Floats warp_sums[2][tile_lines][warps][team];

// Starts the panel on its way to the second-level cache.
template <class Weights>
void request_panel(const Weights& weights, const auto& batch, Index row) {
  if constexpr (target::sm != 0 && requires { weights.start; }) {
    const GLOBAL uchar* panel = panel_at(weights, batch.plane, row);
    const Index bytes = batch.p.depth / 32 * panel_bytes<typename Weights::Type>(32);
    if constexpr (target::sm >= 90) {
      if (thread_id() != 0) return;
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(panel), "r"(uint(bytes)));
    } else {
#pragma nounroll
      for (Index byte = 64 * thread_id(); byte < bytes; byte += 64 * threads) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(panel + byte));
      }
    }
  }
}

template <class Weights>
void multiply_panel(int which, const Weights& weights, const auto& batch, Index row, Index first) {
  using Format = Weights::Type;
  const auto& p = batch.p;
  const GLOBAL uchar* panel = panel_at(weights, batch.plane, row);
  Index lines[tile_lines];
  UNROLLED(i, tile_lines) lines[i] = batch.input_line(first + i);
  const auto input = [&](int line) {
    if constexpr (requires { p.blocks; }) {
      return input_slab(p, 0, lines[line]);
    } else {
      return &own_input[0];
    }
  };
  const uint member = thread_id() % uint{team};
  Sums sums = {};
#pragma unroll tile_lines == 1 && Format::step == 32 ? 2 : 1
  for (Index step = quotient(thread_id(), team); step < p.depth / Format::step;
       step += threads / team) {
    add_step<Format>(sums, panel, member * lanes, step, input);
  }
  UNROLLED(i, tile_lines) {
    Floats total;
    UNROLLED(k, lanes) total[k] = fold_threads<target::warp, team>(float{sums[i][0][k]}, plus);
    if (thread_id() % target::warp < team)
      warp_sums[which][i][thread_id() / target::warp][member] = total;
  }
}

void run(const auto& p) {
  for_each_share<tile_lines>(p, [&](const auto& output, const auto& batch, Index row, Index first) {
    if constexpr (!requires { p.blocks; }) {
      request_panel(output.weights, batch, row);
      request_panel(output.gate, batch, row);
      quantize_line(p, batch.input_line(first), [](Index block) { return &own_input[block]; });
      meet();
    }
    multiply_panel(0, output.weights, batch, row, first);
    if constexpr (requires { output.gate.start; })
      multiply_panel(1, output.gate, batch, row, first);
    meet();
    const uint line = thread_id() / uint{team};
    const uint member = thread_id() % uint{team};
    if (line < tile_lines && first + line < batch.count) {
      Floats totals[2] = {};
      UNROLLED(which, 1 + requires { output.gate.start; }) {
        UNROLLED(warp, warps) totals[which] += warp_sums[which][line][warp][member];
      }
      output.finish(batch.line(first + line), row + member * lanes, totals[0], totals[1]);
    }
    if constexpr (requires { p.members; }) meet();
  });
}
