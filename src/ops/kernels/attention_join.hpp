// Joins the parts of attention that was split along the keys, in order. A group takes one query.
#include "attention.hpp"

void run(const Arguments& p) {
  const Index line = group_id();
  const auto weighing_of = [&](Index split) { return load<2>(p.parts, {line, split, value_size}); };
  float peak = least_peak;
#pragma unroll threads == 1 ? 1 : 8
  for (Index split = 0; split < p.splits; ++split) peak = max(peak, weighing_of(split)[0]);
#pragma nounroll
  for (Index column = thread_id() * lanes; column < value_size; column += threads * lanes) {
    float total = 0;
    Vec<float, lanes> sums = 0;
#pragma unroll threads == 1 ? 1 : 8
    for (Index split = 0; split < p.splits; ++split) {
      const Vec<float, 2> weighing = weighing_of(split);
      const float factor = power_of_two(weighing[0] - peak);
      total += factor * weighing[1];
      sums += factor * load<lanes>(p.parts, {line, split, column});
    }
    finish(p, {quotient(line, p.tokens), modulo(line, p.tokens)}, 0, {peak, total}, column, sums);
  }
}
