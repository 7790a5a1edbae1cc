// Evaluates a formula with one pass over a row for each of its REDUCTIONS, and one for the result.
// Each plane is one row, which the threads of a group share.
#include "formula.hpp"

struct Sum {
  static constexpr float identity = 0;
  static constexpr auto combine = plus;
};

struct Maximum {
  static constexpr float identity = -__builtin_inff();
  static constexpr auto combine = larger;
};

constexpr int warps = threads / target::warp;
SHARED float of_warps[warps];

void for_each_part(const Arguments& p, Index plane, auto visit) {
  Index column = thread_id() * lanes;
  for (; column + lanes <= p.columns; column += threads * lanes) visit({plane, 0, column}, lanes);
  if (p.columns % lanes != 0 && column < p.columns) visit({plane, 0, column}, p.columns % lanes);
}

template <class Way>
float reduce(const Arguments& p, Index plane, auto produce) {
  Values partial = Way::identity;
  for_each_part(p, plane, [&](Place at, int count) {
    partial =
        lane_numbers<int, lanes>() < count ? Way::combine(partial, produce(at, count)) : partial;
  });
  float result = fold_threads<target::warp>(fold_lanes(partial, Way::combine), Way::combine);
  if constexpr (warps > 1) {
    meet();
    if (thread_id() % target::warp == 0) of_warps[thread_id() / target::warp] = result;
    meet();
    result = of_warps[0];
    for (int warp = 1; warp < warps; ++warp) result = Way::combine(result, float(of_warps[warp]));
  }
  return result;
}

#define REDUCE(name, Way, ...) \
  const Values name = reduce<Way>(p, plane, [&](Place at, int count) { return __VA_ARGS__; });

void run(const Arguments& p) {
  const Index first = group_id() * p.planes_per_group;
  for (Index plane = first; plane < min(first + p.planes_per_group, p.planes); ++plane) {
    REDUCTIONS
    const auto finish = [&](Place at, int count) { store(p.result, at, FORMULA, count); };
    if constexpr (!is_one_per_row) {
      for_each_part(p, plane, finish);
    } else if (thread_id() == 0) {
      finish({plane}, 1);
    }
  }
}
