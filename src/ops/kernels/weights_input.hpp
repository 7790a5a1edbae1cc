// Makes a line of a product's input ready, with a whole group: normed if there are `factors`, and
// rounded to bytes for quantized weights.
#pragma once

#include "tensors.hpp"

struct alignas(16) InputBlock {
  int quads[8];
  float scale;
  int negated_sums[3];  // Of the first 16 codes, the last 16, and all.
};

// So many threads share a block.
constexpr int input_team = threads == 1 ? 1 : 4;
constexpr int input_lanes = 32 / input_team;
using InputValues = Vec<float, input_lanes>;

SHARED float squares_by_warp[threads / target::warp];

// Calls `use(column, values, count)` equally often in all threads.
void for_each_input_part(const auto& p, Index line, auto use) {
  const auto for_each = [&](auto visit) {
#pragma unroll threads == 1 ? 1 : 2
    for (Index first = 0; first < p.depth; first += threads * input_lanes) {
      const Index column = first + thread_id() * input_lanes;
      const int count = threads > 1 && column >= p.depth
                            ? 0
                            : count_before<input_lanes>(p.depth, column, input_lanes);
      visit(column, cast<float>(load<input_lanes>(p.input, {line, 0, column}, count)), count);
    }
  };
  if constexpr (requires { p.factors; }) {
    InputValues squares = 0;
    for_each([&](Index, InputValues values, int) { squares += values * values; });
    float total = sum_over_warp(sum_of_lanes(squares));
    if constexpr (threads > target::warp) {
      if (thread_id() % target::warp == 0) squares_by_warp[thread_id() / target::warp] = total;
      meet();
      total = 0;
      UNROLLED(warp, threads / target::warp) total += squares_by_warp[warp];
    }
    const float scale = 1 / __builtin_elementwise_sqrt(total / p.depth + p.epsilon);
    for_each([&](Index column, InputValues values, int count) {
      const auto factors = cast<float>(load<input_lanes>(p.factors, {0, 0, column}, count));
      use(column, values * scale * factors, count);
    });
  } else {
    for_each(use);
  }
}

// `block_at(index)` points to where a block goes.
void quantize_line(const auto& p, Index line, auto block_at) {
  for_each_input_part(p, line, [&](Index column, InputValues values, int count) {
    // As integers, the sizes keep their order and NaN wins, so that it reaches the result.
    const auto sizes = bits_as<Vec<int, input_lanes>>(values) & 0x7fffffff;
    const auto size = bits_as<float>(fold_threads<input_team>(fold_lanes(sizes, larger), larger));
    const float inverse = 127 / larger(size, 1e-35F);
    // The sum's low bits are the product, rounded.
    constexpr float rounder = 0x1.8p23F;
    const auto codes =
        bits_as<Vec<int, input_lanes>>(values * inverse + rounder) - bits_as<int>(rounder);
    int low, high;
    if constexpr (input_team == 1) {
      low = sum_of_lanes(slice<0, input_lanes / 2>(codes));
      high = sum_of_lanes(slice<input_lanes / 2, input_lanes / 2>(codes));
    } else {
      low = fold_threads<2>(sum_of_lanes(codes), plus);
      high = sub_group_shuffle_xor(low, 2);
    }
    if (count == 0) return;
    auto* block = block_at(quotient(column, 32));
    const auto quads = bits_as<Vec<int, input_lanes / 4>>(cast<signed char>(codes));
    const uint member = thread_id() % uint{input_team};
    UNROLLED(i, input_lanes / 4) block->quads[member * (input_lanes / 4) + i] = quads[i];
    if (member != 0) return;
    block->scale = size * (1.0F / 127);
    block->negated_sums[0] = -low;
    block->negated_sums[1] = -high;
    block->negated_sums[2] = -low - high;
  });
}

// The quantized input lies in slabs of the depth, each of which holds its part of every line.
GLOBAL InputBlock* input_slab(const auto& p, Index slab, Index line) {
  return reinterpret_cast<GLOBAL InputBlock*>(p.blocks.start + index_of(p.blocks, {slab, line}));
}
