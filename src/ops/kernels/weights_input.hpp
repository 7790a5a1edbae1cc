// Reads a line of a product's input with a whole group, and norms it if there are `factors`.
#pragma once

#include "tensors.hpp"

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
