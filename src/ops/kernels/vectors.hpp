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

// The N lanes from `First`.
template <int First, int N, class T, int M>
Vec<T, N> slice(Vec<T, M> value) {
  return shuffle<N>(value, value, [](int lane) { return First + lane; });
}

template <class T, int N>
Vec<T, 2 * N> join(Vec<T, N> low, Vec<T, N> high) {
  return shuffle<2 * N>(low, high, [](int lane) { return lane; });
}

constexpr auto plus = [](auto a, auto b) { return a + b; };
constexpr auto larger = [](auto a, auto b) { return b > a ? b : a; };

template <class T, int N>
T fold_lanes(Vec<T, N> value, auto combine) {
  if constexpr (N == 1) {
    return value[0];
  } else {
    return fold_lanes(combine(slice<0, N / 2>(value), slice<N / 2, N / 2>(value)), combine);
  }
}

template <class T, int N>
T sum_of_lanes(Vec<T, N> value) {
  return fold_lanes(value, plus);
}

// The value of the thread whose number differs in these bits. The whole warp must call it, which
// saves finding out who does.
template <class T>
T exchange(T value, uint bits) {
  if constexpr (target::sm != 0 && sizeof(T) == 4) {
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(bits));
    return value;
  } else {
    return sub_group_shuffle_xor(value, bits);
  }
}

// Combines the values of the threads that lie a multiple of `Step` apart among `Team` neighbours.
// The whole warp must call it.
template <int Team, int Step = 1, class T>
T fold_threads(T value, auto combine) {
  if constexpr (Team > Step) {
    return fold_threads<Team / 2, Step>(combine(value, exchange(value, Team / 2)), combine);
  }
  return value;
}

// Gives each thread of a warp the sum of their values.
template <class T>
T sum_over_warp(T value) {
  return fold_threads<target::warp>(value, plus);
}

// Transposes each square of `Side` rows and lanes, by interleaving its halves again and again.
template <int Side, class T, int N>
void transpose_squares(Vec<T, N> (&rows)[N]) {
  constexpr auto low = [](int lane) { return lane % 2 * N + lane / Side * Side + lane % Side / 2; };
  constexpr auto high = [](int lane) { return decltype(low)()(lane) + Side / 2; };
  UNROLLED(round, __builtin_ctz(Side)) {
    Vec<T, N> mixed[N];
    UNROLLED(row, N) {
      const int upper = row / Side * Side + row % Side / 2;
      const Vec<T, N> a = rows[upper];
      const Vec<T, N> b = rows[upper + Side / 2];
      mixed[row] = row % 2 == 0 ? shuffle<N>(a, b, low) : shuffle<N>(a, b, high);
    }
    UNROLLED(row, N) rows[row] = mixed[row];
  }
}

// Swaps the blocks beside the diagonal, from halves down. A CPU stops at 16 bytes, within which
// interleaving is one instruction.
template <class T, int N, int Side = N / 2>
void transpose(Vec<T, N> (&rows)[N]) {
  constexpr int least_side = target::warp == 1 ? min(int{16 / sizeof(T)}, N) : 1;
  if constexpr (Side < least_side) {
    transpose_squares<least_side>(rows);
  } else {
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
