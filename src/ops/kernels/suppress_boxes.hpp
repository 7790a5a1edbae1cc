// Greedy non-maximum suppression, by one group. Each thread has a list of candidates. In each round
// it drops those that overlap the last winner, and offers the best of the rest.
#include "tensors.hpp"

// A candidate: the greater key has the greater score or, with the same, the lower index.
inline ulong make_key(float score, uint index) {
  const int bits = bits_as<int>(score + 0.0F);  // The sum turns -0 into 0.
  const uint rank = bits ^ (bits >> 31 | 1U << 31);
  return ulong{rank} << 32 | ~index;
}

inline uint index_of(ulong key) {
  return ~key;
}

// Boxes are x, y, width and height. Two without area count as the same.
inline bool overlap(Vec<int, 4> first, Vec<int, 4> second, float threshold) {
  const Vec<double, 4> a = cast<double>(first);
  const Vec<double, 4> b = cast<double>(second);
  const double width = min(a.x + a.z, b.x + b.z) - max(a.x, b.x);
  const double height = min(a.y + a.w, b.y + b.w) - max(a.y, b.y);
  const double shared = max(width, 0.0) * max(height, 0.0);
  const double both = max(a.z, 0.0) * max(a.w, 0.0) + max(b.z, 0.0) * max(b.w, 0.0);
  if (shared == 0) return (both == 0 ? 1 : 0) > threshold;
  return static_cast<float>(shared / (both - shared)) > threshold;
}

// Three rounds share these, so that one barrier a round is enough.
SHARED ulong offers[3];

void run(const Arguments& p) {
  const auto box = [&](ulong key) { return load<4>(p.boxes, {.row = Index(index_of(key))}); };
  GLOBAL ulong* candidates = p.candidates.start + thread_id();
  Index count = 0;
  ulong best = 0;
  const auto keep = [&](ulong key) {
    candidates[count++ * threads] = key;
    best = max(best, key);
  };
  for (Index index = thread_id(); index < p.count; index += threads) {
    const float score = p.scores.start[index];
    if (score > p.score_threshold) keep(make_key(score, index));
  }
  if (thread_id() == 0) offers[0] = 0;
  meet();

  Index found = 0;
  for (; found < p.most; ++found) {
    if (thread_id() == 0) offers[(found + 1) % 3] = 0;
    if (best != 0) __atomic_fetch_max(&offers[found % 3], best, __ATOMIC_RELAXED);
    meet();
    const ulong winner = offers[found % 3];
    if (winner == 0) break;
    if (thread_id() == 0) p.indices.start[found] = index_of(winner);

    const Vec<int, 4> winning = box(winner);
    const Index before = count;
    count = best = 0;
    for (Index i = 0; i < before; ++i) {
      const ulong key = candidates[i * threads];
      if (key != winner && !overlap(winning, box(key), p.overlap_threshold)) keep(key);
    }
  }
  if (thread_id() == 0) *p.found.start = found;
}
