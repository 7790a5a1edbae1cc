// One pass of a sort, which leaves the first `p.wanted` keys of each `p.run` columns in order. A
// key is a value's order above its column, so no two are equal, and each finds its own place: in
// the first pass by counting those before it, and later by searching the other half of its run.
#include "tensors.hpp"

template <int N>
Vec<uint, N> order_of(const Arguments& p, Place at, int count) {
  const auto bits = bits_as<Vec<uint, N>>(cast<float>(load<N>(p.from, at, count)) + 0.0F);
  const Vec<uint, N> rising = bits >> 31U != 0U ? ~bits : bits | 1U << 31;
  return falls ? ~rising : rising;
}

Index count_before_in_run(const Arguments& p, Place own, uint order, Index start) {
  const Index end = min(start + p.run, p.columns);
  Vec<int, lanes> before = 0;
  for (Index column = start; column < end; column += lanes) {
    const int count = min(end - column, lanes);
    const Vec<uint, lanes> other = order_of<lanes>(p, {own.plane, 0, column}, count);
    const Vec<int, lanes> lane = lane_numbers<int, lanes>();
    before -=
        (lane < count) & ((other < order) | ((other == order) & (lane < int(own.column - column))));
  }
  return sum_of_lanes(before);
}

Index count_before_in_half(const Arguments& p, Index row, ulong key, Index start) {
  Index low = 0;
  for (Index high = min(min(p.run / 2, p.wanted), p.columns - start); low < high;) {
    const Index middle = (low + high) / 2;
    if (load<1>(p.from, {row, 0, start + middle})[0] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void place_key(const Arguments& p, Place own) {
  const Index start = own.column & -p.run;
  ulong key;
  Index rank;
  if constexpr (is_first) {
    const uint order = order_of<1>(p, own, 1)[0];
    key = ulong{order} << 32 | own.column;
    rank = count_before_in_run(p, own, order, start);
  } else {
    const Index half = p.run / 2;
    rank = own.column & (half - 1);
    if (rank >= p.wanted) return;
    key = load<1>(p.from, own)[0];
    rank += count_before_in_half(p, own.plane, key, (own.column - rank) ^ half);
  }
  if (rank < p.wanted)
    store(p.to, {own.plane, 0, start + rank}, Vec<ulong, 1>(is_last ? uint(key) : key));
}

void run(const Arguments& p) {
  const Index first = (group_id() * threads + thread_id()) * items_per_thread;
  for (Index item = first; item < min(first + items_per_thread, p.rows * p.columns); ++item)
    place_key(p, {quotient(item, p.columns), 0, modulo(item, p.columns)});
}
