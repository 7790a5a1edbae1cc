// Vectors of any power of two of lanes.
#pragma once

#include "base.hpp"

template <class T, int N>
using Vec = T __attribute__((ext_vector_type(N)));

// Lane by lane, as a C cast does.
template <class To, class From, int N>
Vec<To, N> cast(Vec<From, N> value) {
  return __builtin_convertvector(value, Vec<To, N>);
}

template <class T, int N>
Vec<T, N> lane_numbers() {
  return []<int... Lane>(Sequence<int, Lane...>) { return Vec<T, N>{Lane...}; }(Indices<N>());
}

template <class T, int N>
Vec<T, N> lesser(Vec<T, N> a, auto b) {
  return a > static_cast<T>(b) ? Vec<T, N>(static_cast<T>(b)) : a;
}

template <class T, int N>
Vec<T, N> greater(Vec<T, N> a, auto b) {
  return a < static_cast<T>(b) ? Vec<T, N>(static_cast<T>(b)) : a;
}

// N lanes of `a` followed by `b`, of which `pick(lane)` says which.
template <int N, class T, int M, class Pick>
Vec<T, N> shuffle(Vec<T, M> a, Vec<T, M> b, Pick /*pick*/) {
  return [&]<int... Lane>(Sequence<int, Lane...>) {
    return __builtin_shufflevector(a, b, Pick()(Lane)...);
  }(Indices<N>());
}

template <class T, int N>
T sum_of_lanes(Vec<T, N> value) {
  if constexpr (N == 1) {
    return value[0];
  } else {
    return sum_of_lanes(shuffle<N / 2>(value, value, [](int lane) { return lane; }) +
                        shuffle<N / 2>(value, value, [](int lane) { return lane + N / 2; }));
  }
}

// Gives each thread of a warp the sum of their values.
template <class T>
T sum_over_warp(T value) {
#pragma unroll
  for (uint distance = target::warp / 2; distance > 0; distance /= 2) {
    if constexpr (target::warp > 1) value += sub_group_shuffle_xor(value, distance);
  }
  return value;
}

// Swaps the blocks beside the diagonal, from halves down to single lanes.
template <class T, int N, int Side = N / 2>
void transpose(Vec<T, N> (&rows)[N]) {
  if constexpr (Side > 0) {
    UNROLLED(pair, N / 2) {
      const int upper = pair / Side * 2 * Side + pair % Side;
      const Vec<T, N> a = rows[upper];
      const Vec<T, N> b = rows[upper + Side];
      rows[upper] = shuffle<N>(a, b, [](int lane) { return lane & Side ? N + lane - Side : lane; });
      rows[upper + Side] =
          shuffle<N>(a, b, [](int lane) { return lane & Side ? N + lane : lane + Side; });
    }
    transpose<T, N, Side / 2>(rows);
  }
}
