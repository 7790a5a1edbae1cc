// Work that advances as a front: through a graph, and through a table.

#include <numeric>

#include "cases/cases.hpp"

namespace plait::bench {
namespace {

// Of each node from the first, or -1.
std::vector<int> levels_in(const Array<int>& starts, const Array<int>& targets) {
  std::vector<int> levels(starts.size() - 1, -1), queue{0};
  levels[0] = 0;
  for (size_t next = 0; next < queue.size(); ++next) {
    const int node = queue[next];
    for (int k = starts[node]; k < starts[node + 1]; ++k) {
      if (levels[targets[k]] >= 0) continue;
      levels[targets[k]] = levels[node] + 1;
      queue.push_back(targets[k]);
    }
  }
  return levels;
}

Workload breadth_first(Session& s) {
  const int n = s.size(2000, 100'000, 3'000'000, 4'000'000);
  std::vector<int> offsets = s.random<int>(n + 1, 2, 10);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0);
  const auto starts = s.input(offsets), targets = s.input<int>(offsets.back(), 0, n - 1);
  const auto levels = s.output<int>(n);
  const std::vector<int> wanted = levels_in(starts, targets);
  const cl::Program program = s.build(kernel_source("breadth_first"));
  std::vector<Action> steps{s.launch(program, "start_at", {{n}}, 0, levels)};
  for (int level = 0, last = std::ranges::max(wanted); level < last; ++level) {
    steps.push_back(s.launch(program, "expand", {{n}, {256}}, n, level, starts, targets, levels));
  }
  return {in_order(steps), expect_all(s, levels, [=] { return std::vector(wanted); })};
}

Workload edit_distance(Session& s) {
  const int length = s.size(64, 128, 128, 128), pairs = s.size(4, 100, 2000, 30'000);
  const auto a = s.input<uint8_t>(pairs * length, 'a', 'd'),
             b = s.input<uint8_t>(a.size(), 'a', 'd');
  const auto distances = s.output<int>(pairs);
  return {s.launch("edit_distance", {{pairs * length}, {length}, Groups::Fixed}, a, b, distances,
                   cl::Local(sizeof(int) * 3 * (length + 1))),
          expect(s, distances, 0, [=](int pair) {
            std::vector<int> row(length + 1);
            std::iota(row.begin(), row.end(), 0);
            for (int i = 0; i < length; ++i) {
              int corner = row[0]++;
              for (int j = 0; j < length; ++j) {
                const int cost = a[pair * length + i] == b[pair * length + j] ? 0 : 1;
                corner = std::exchange(row[j + 1],
                                       std::min({corner + cost, row[j] + 1, row[j + 1] + 1}));
              }
            }
            return row.back();
          })};
}

}  // namespace

std::vector<Case> traversal_cases() {
  return {{"breadth_first", breadth_first}, {"edit_distance", edit_distance}};
}

}  // namespace plait::bench
