// A group, which is one warp, takes a row.
#include "tensors.hpp"

constexpr int lanes = 4;

void run(const Arguments& p) {
  float so_far = 0;
  for (Index first = 0; first < p.columns; first += threads * lanes) {
    const Place at{group_id(), 0, first + thread_id() * lanes};
    const int count = clamp(p.columns - at.column, 0, lanes);
    Vec<float, lanes> sums = cast<float>(load<lanes>(p.source, at, count));
    UNROLLED(i, lanes - 1) sums[i + 1] += sums[i];
    float total = sums[lanes - 1];
    UNROLLED(level, __builtin_ctz(threads)) {
      const float others = exchange(total, 1 << level);
      if (thread_id() >> level & 1) sums += others;
      total += others;
    }
    if (count != 0) store(p.result, at, sums + so_far, count);
    so_far += total;
  }
}
