// What the kernels of attention share. Scores are kept as logarithms to base two. A group takes
// `group_rows` of the queries that share a head of keys, and one of `p.splits` stretches of those.
#pragma once

#include "exponentials.hpp"
#include "tensors.hpp"

constexpr float masked = -__builtin_inff();
// Below any score that counts, but finite, so that it may be subtracted from masked ones.
constexpr float least_peak = -1e30F;

constexpr Index no_end = -1;

struct Query {
  Index plane;
  Index token;
};

struct Share {
  Index key_plane;
  Index first_row;  // Rows go through the heads of a token, and then through the tokens.
  Index split;
  Index first_key;
  Index end_key;
};

// Later tokens usually see more keys, and so start first.
Share locate_share(const auto& p, Index tiles, auto first_row_of) {
  const Index split = modulo(group_id(), p.splits);
  const Index task = quotient(group_id(), p.splits);
  return {.key_plane = quotient(task, tiles),
          .first_row = first_row_of(tiles - 1 - modulo(task, tiles)),
          .split = split,
          .first_key = split * p.split_length,
          .end_key = min((split + 1) * p.split_length, p.length)};
}

bool has_row(const auto& p, const Share& share, int row) {
  return share.first_row + row < p.tokens * shared_heads;
}

// Past the end, the last query repeats.
Query query_at(const auto& p, const Share& share, int row) {
  const Index index = min(share.first_row + row, p.tokens * shared_heads - 1);
  return {share.key_plane * shared_heads + modulo(index, shared_heads),
          quotient(index, shared_heads)};
}

// ALiBi's factor for the mask.
float slope_of(const auto& p, Query query) {
  if constexpr (requires { p.max_bias; }) {
    const Index head = modulo(query.plane, p.heads);
    const Index power = 1 << (31 - __builtin_clz(p.heads));
    const float steps = head < power ? head + 1 : head - power + 0.5F;
    return power_of_two(-p.max_bias / power * steps);
  }
  return 1;
}

// The mask for N keys, which also hides those from `end` on.
template <int N>
Vec<float, N> mask_at(const auto& p, Query query, Index key, Index end) {
  const auto given = [&](int count) -> Vec<float, N> {
    if constexpr (requires { p.mask; })
      return load<N>(p.mask, {query.plane, query.token, key}, count);
    return 0;
  };
  if (end == no_end || key + N <= end) return given(N);
  const int count = max(end - key, 0);
  return lane_numbers<int, N>() < count ? given(count) : masked;
}

// For a CPU. Quantized rows need not start with a cache line.
template <int Size, class Tensor>
void prefetch_row(const Tensor& tensor, Index plane, Index row) {
  constexpr int per_line = Quantized<Tensor> ? 56 : 64 / sizeof(typename Tensor::Bits);
  UNROLLED(line, divide_up(Size, per_line)) prefetch(tensor, {plane, row, line * per_line});
  if constexpr (Quantized<Tensor>) prefetch(tensor, {plane, row, Size - 1});
}

// From the dot product of a query and a key.
auto to_score(const auto& p, auto product) {
  if constexpr (requires { p.soft_cap; }) {
    return (logistic(product * (2 * p.scale / p.soft_cap)) * 2 - 1) * (p.soft_cap * log2_e);
  } else {
    return product * (p.scale * log2_e);
  }
}

auto add_mask(auto scores, auto mask, auto slope) {
  return mask == masked ? mask : mask * (slope * log2_e) + scores;
}

// A query's weights so far are 2^(score - peak), and add up to `total`.
struct Weighing {
  float peak = least_peak;
  float total = 0;
};

// Stores N of a query's weighted sums of values: finished, or as its split's part.
template <int N>
void finish(const auto& p, Query query, Index split, Weighing weighing, Index column,
            Vec<float, N> sums) {
  const int count = count_before<N>(value_size, column, N);
  if constexpr (requires { p.new_parts; }) {
    const Index line = query.plane * p.tokens + query.token;
    store(p.new_parts, {line, split, column}, sums, count);
    if (column != 0) return;
    store(p.new_parts, {line, split, value_size}, Vec<float, 2>{weighing.peak, weighing.total});
  } else {
    if constexpr (requires { p.sinks; }) {
      const float sink = load<1>(p.sinks, {0, 0, modulo(query.plane, p.heads)})[0];
      weighing.total += power_of_two(sink * log2_e - weighing.peak);
    }
    const float factor = weighing.total == 0 ? 0 : 1 / weighing.total;
    store(p.result, {query.plane, query.token, column}, sums * factor, count);
  }
}
