// Attention on a GPU's tensor cores. Each 32 threads take 16 queries, of which a thread sees two;
// the group brings blocks of keys and values into shared memory as halves.
#include "attention.hpp"
#include "fragments.hpp"

constexpr int key_steps = divide_up(key_size, 16);
constexpr int value_steps = divide_up(value_size, 16);

// The padding avoids bank conflicts.
alignas(16) SHARED ushort shared_keys[block_keys][16 * key_steps + 8];
alignas(16) SHARED ushort shared_values[block_keys][16 * value_steps + 8];
// The latest of the even, and of the odd blocks that a query sees.
SHARED Index seen_blocks[2];

using Pair = Vec<float, 2>;
using Fragment = Vec<float, 4>;

// A thread's part of a block, on its way to shared memory.
template <int Size>
struct Staged {
  static constexpr uint per_key = divide_up(Size, 16) * 2;
  static constexpr int turns = divide_up(block_keys * per_key, threads);

  Staged(const auto& tensor, const Share& share, Index first) {
    FOR_FRAGMENTS(turn, turns) {
      const uint index = turn * threads + thread_id();
      const Place at{share.key_plane, min(first + Index(index / per_key), share.end_key - 1),
                     Index(index % per_key * 8)};
      parts[turn] = load_halves<F16>(tensor, at, Size % 16 != 0 && at.column >= Size ? 0 : 8);
    }
  }

  void put(auto& to) const {
    FOR_FRAGMENTS(turn, turns) {
      const uint index = turn * threads + thread_id();
      if (index / per_key >= block_keys) continue;
      *reinterpret_cast<LOCAL Halves*>(&to[index / per_key][index % per_key * 8]) = parts[turn];
    }
  }

  Halves parts[turns];
};

struct Rows {
  void add_block(const Arguments& p, const Pair (&mask)[block_keys / 8][2]) {
    Fragment scores[block_keys / 8] = {};
    FOR_FRAGMENTS(step, key_steps) FOR_FRAGMENTS(j, block_keys / 16) {
      const Vec<uint, 4> keys = load_pairs<false>([&](uint matrix, uint row) {
        return &shared_keys[16 * j + matrix / 2 * 8 + row][16 * step + matrix % 2 * 8];
      });
      multiply_pairs(scores[2 * j], queries[step], keys.lo);
      multiply_pairs(scores[2 * j + 1], queries[step], keys.hi);
    }
    const Fragment shrinking = weigh(p, scores, mask);
    FOR_FRAGMENTS(j, 2 * value_steps) sums[j] *= shrinking;
    FOR_FRAGMENTS(step, block_keys / 16) {
      const Vec<uint, 4> weights{to_pair(scores[2 * step].lo), to_pair(scores[2 * step].hi),
                                 to_pair(scores[2 * step + 1].lo),
                                 to_pair(scores[2 * step + 1].hi)};
      FOR_FRAGMENTS(j, value_steps) {
        const Vec<uint, 4> values = load_pairs<true>([&](uint matrix, uint row) {
          return &shared_values[16 * step + matrix % 2 * 8 + row][16 * j + matrix / 2 * 8];
        });
        multiply_pairs(sums[2 * j], weights, values.lo);
        multiply_pairs(sums[2 * j + 1], weights, values.hi);
      }
    }
  }

  // Turns scores into weights, and returns by how much the earlier ones shrink.
  Fragment weigh(const Arguments& p, Fragment (&scores)[block_keys / 8],
                 const Pair (&mask)[block_keys / 8][2]) {
    Fragment highest = peaks;
    FOR_FRAGMENTS(j, block_keys / 8) {
      scores[j] = add_mask(to_score(p, scores[j]), join(mask[j][0], mask[j][1]), slopes.xxyy);
      highest = larger(highest, scores[j]);
    }
    highest = Pair{fold_threads<4>(fold_lanes(highest.lo, larger), larger),
                   fold_threads<4>(fold_lanes(highest.hi, larger), larger)}
                  .xxyy;
    const Fragment shrinking = power_of_two(peaks - highest);
    peaks = highest;
    totals *= shrinking;
    FOR_FRAGMENTS(j, block_keys / 8) totals += scores[j] = power_of_two(scores[j] - peaks);
    return shrinking;
  }

  Vec<uint, 4> queries[key_steps];
  Fragment sums[2 * value_steps] = {};
  Fragment peaks = least_peak;
  Fragment totals = 0;  // Of this thread's own weights.
  Pair slopes;
};

void run(const Arguments& p) {
  const Share share = locate_share(p, divide_up(p.tokens * shared_heads, group_rows),
                                   [](Index tile) { return tile * group_rows; });
  const uint thread = thread_id();
  const int row = thread / 32 * 16 + thread % 32 / 4;
  const Index column = thread % 4 * 2;
  // Without PTX, all threads must meet in each product.
  const bool is_busy = target::sm == 0 || has_row(p, share, thread / 32 * 16);
  const Query queries[2] = {query_at(p, share, row), query_at(p, share, row + 8)};
  Rows rows;
  rows.slopes = {slope_of(p, queries[0]), slope_of(p, queries[1])};
  FOR_FRAGMENTS(step, key_steps) UNROLLED(i, 4) {
    const Place at{queries[i % 2].plane, queries[i % 2].token, 16 * step + i / 2 * 8 + column};
    rows.queries[step][i] = 16 * step + i / 2 * 8 < key_size ? to_pair(load<2>(p.queries, at)) : 0;
  }
  if (thread < 2) seen_blocks[thread] = -1;
  meet();

#pragma nounroll
  for (Index first = share.first_key; first < share.end_key; first += block_keys) {
    Pair mask[block_keys / 8][2];
    const auto load_mask = [&](Index end) {
      FOR_FRAGMENTS(j, block_keys / 8) UNROLLED(half, 2) {
        mask[j][half] = mask_at<2>(p, queries[half], first + 8 * j + column, end);
      }
    };
    // With no end in sight, the loads are not kept apart by tests.
    first + block_keys <= share.end_key ? load_mask(no_end) : load_mask(share.end_key);
    Pair most = masked;
    FOR_FRAGMENTS(j, block_keys / 8) most = larger(most, larger(mask[j][0], mask[j][1]));
    LOCAL Index& seen = seen_blocks[quotient(first, block_keys) % 2];
    if (fold_lanes(most, larger) != masked) seen = first;
    meet();
    if (seen != first) continue;
    const Staged<key_size> keys(p.keys, share, first);
    const Staged<value_size> values(p.values, share, first);
    keys.put(shared_keys);
    values.put(shared_values);
    meet();
    if (is_busy) rows.add_block(p, mask);
  }

  UNROLLED(half, 2) {
    const float total = fold_threads<4>(rows.totals[2 * half] + rows.totals[2 * half + 1], plus);
    if (!has_row(p, share, row + 8 * half)) continue;
    FOR_FRAGMENTS(j, value_size / 8) {
      finish(p, queries[half], share.split, {rows.peaks[2 * half], total}, 8 * j + column,
             half == 0 ? rows.sums[j].lo : rows.sums[j].hi);
    }
  }
}
