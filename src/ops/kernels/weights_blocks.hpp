// The input of a product with quantized weights: blocks of 32 bytes with a scale.
#pragma once

#include "weights_input.hpp"

// The sums of the codes are kept in the form that the weights of one format need.
template <class Format>
struct alignas(16) InputBlockFor {
  using Sum = Choose<Format::has_minimum, float, int>;
  static constexpr int factor = Format::has_minimum ? 1 : -Format::zero;

  // One of the `sums` as a multiple of the codes' sum.
  template <int Factor>
  static int times(int sum) {
    return Factor % factor == 0 ? sum * (Factor / factor) : sum / factor * Factor;
  }
  static float once(Sum sum) { return sum * (1.0F / factor); }

  int quads[8];
  float scale;
  Sum sums[3];  // Of the first 16 codes, the last 16, and all.
};

using InputBlock = InputBlockFor<MainFormat>;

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
      high = exchange(low, 2);
    }
    if (count == 0) return;
    auto* block = block_at(quotient(column, 32));
    const auto quads = bits_as<Vec<int, input_lanes / 4>>(cast<signed char>(codes));
    const uint member = thread_id() % uint{input_team};
    UNROLLED(i, input_lanes / 4) block->quads[member * (input_lanes / 4) + i] = quads[i];
    if (member != 0) return;
    block->scale = size * (1.0F / 127);
    block->sums[0] = low * InputBlock::factor;
    block->sums[1] = high * InputBlock::factor;
    block->sums[2] = (low + high) * InputBlock::factor;
  });
}

// The quantized input lies in slabs of the depth, each of which holds its part of every line.
GLOBAL InputBlock* input_slab(const auto& p, Index slab, Index line) {
  return reinterpret_cast<GLOBAL InputBlock*>(p.blocks.start + index_of(p.blocks, {slab, line}));
}
