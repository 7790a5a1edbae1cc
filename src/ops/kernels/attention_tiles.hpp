// Attention for many queries on a CPU. Each lane is a query, so that both products are sums of
// vectors times numbers, and the softmax needs nothing from other lanes.
#include "attention.hpp"

using Floats = Vec<float, lanes>;

constexpr int vectors = group_rows / lanes;
constexpr int block_keys = 32;
constexpr int tile_size = target::vector_bytes == 64 ? 8 : 4;

using Queries = Floats[vectors];
using Tile = Queries[tile_size];

constexpr int padded(int size) {
  return divide_up(size, lanes) * lanes;
}

// `sums[i] += number(i, k) * columns[k]` for all k.
void multiply_tile(Tile& sums, const Queries* columns, Index count, auto number) {
#pragma nounroll
  for (Index k = 0; k < count; ++k) {
    UNROLLED(i, tile_size) UNROLLED(v, vectors) sums[i][v] += number(i, k) * columns[k][v];
  }
}

// Makes the rows that `get(row, column)` gives into lanes of `to[column]`.
void transpose_rows(Queries* to, int columns, auto get) {
#pragma nounroll
  for (int turn = 0; turn < columns / lanes * vectors; ++turn) {
    const int column = turn / vectors * lanes;
    Floats block[lanes];
#pragma nounroll
    for (int i = 0; i < lanes; ++i) block[i] = get(turn % vectors * lanes + i, column);
    transpose(block);
    UNROLLED(i, lanes) to[column + i][turn % vectors] = block[i];
  }
}

class Tiles {
 public:
  struct Scratch {
    Queries queries[padded(key_size)];
    Queries sums[padded(value_size)];
    Queries scores[block_keys];  // Later the weights.
    Queries mask[block_keys];
    Queries slopes, peaks, totals, shrinking;
    Floats operand[block_keys][padded(max(key_size, value_size)) / lanes];  // Keys, then values.
    Query rows[group_rows];
  };

  Tiles(const Arguments& arguments, const Share& share, Scratch& scratch)
      : p(arguments), share_(share), s(scratch) {
#pragma nounroll
    for (int row = 0; row < group_rows; ++row) {
      s.rows[row] = query_at(p, share, row);
      reinterpret_cast<float*>(s.slopes)[row] = slope_of(p, s.rows[row]);
    }
    transpose_rows(s.queries, padded(key_size), [&](int row, int column) {
      return load<lanes>(p.queries, {s.rows[row].plane, s.rows[row].token, column},
                         count_before<lanes>(key_size, column, lanes));
    });
#pragma nounroll
    for (Queries& sums : s.sums) UNROLLED(v, vectors) sums[v] = 0;
    UNROLLED(v, vectors) s.peaks[v] = least_peak, s.totals[v] = 0;
  }

  void add_block(Index first) {
    const auto mask = [&](int row, int key) {
      return mask_at<lanes>(p, s.rows[row], first + key, share_.end_key);
    };
    Vec<int, lanes> is_seen = 0, is_changed = 0;
#pragma nounroll
    for (int row = 0; row < group_rows; ++row) {
#pragma nounroll
      for (int key = 0; key < block_keys; key += lanes) {
        const Floats values = mask(row, key);
        is_seen |= values != masked;
        is_changed |= values != 0;
      }
    }
    if (__builtin_reduce_or(is_seen) == 0) return;
    const bool has_mask = __builtin_reduce_or(is_changed) != 0;
    if (has_mask) transpose_rows(s.mask, block_keys, mask);
    score_keys(first);
    weigh(has_mask);
    add_values(first);
  }

  void finish_all() const {
#pragma nounroll
    for (int turn = 0; turn < padded(value_size) / lanes * vectors; ++turn) {
      const int column = turn / vectors * lanes;
      Floats block[lanes];
      UNROLLED(i, lanes) block[i] = s.sums[column + i][turn % vectors];
      transpose(block);
#pragma nounroll
      for (int i = 0; i < lanes; ++i) {
        const int row = turn % vectors * lanes + i;
        if (!has_row(p, share_, row)) break;
        finish(p, s.rows[row], share_.split, {lane(s.peaks, row), lane(s.totals, row)}, column,
               block[i]);
      }
    }
  }

 private:
  static float lane(const Floats* vectors, Index index) {
    return reinterpret_cast<const float*>(vectors)[index];
  }

  template <int Size>
  void decode(const auto& tensor, Index first) {
#pragma nounroll
    for (Index key = 0; key < block_keys; ++key) {
      const Index row = min(first + key, share_.end_key - 1);
#pragma unroll 4
      for (Index column = 0; column < Size; column += lanes) {
        prefetch(tensor, {share_.key_plane, row + block_keys, column});
        s.operand[key][column / lanes] = load<lanes>(tensor, {share_.key_plane, row, column},
                                                     count_before<lanes>(Size, column, lanes));
      }
    }
  }

  void score_keys(Index first) {
    decode<key_size>(p.keys, first);
#pragma nounroll
    for (Index key = 0; key < block_keys; key += tile_size) {
      Tile sums = {};
      multiply_tile(sums, s.queries, key_size,
                    [&](int i, Index k) { return lane(s.operand[key + i], k); });
      UNROLLED(i, tile_size) UNROLLED(v, vectors) s.scores[key + i][v] = sums[i][v];
    }
  }

  void weigh(bool has_mask) {
    Queries peaks, totals;
    UNROLLED(v, vectors) peaks[v] = s.peaks[v];
#pragma nounroll
    for (Index key = 0; key < block_keys; ++key) {
      UNROLLED(v, vectors) {
        Floats score = to_score(p, s.scores[key][v]);
        if (has_mask) score = add_mask(score, s.mask[key][v], s.slopes[v]);
        peaks[v] = larger(peaks[v], s.scores[key][v] = score);
      }
    }
    UNROLLED(v, vectors) {
      s.shrinking[v] = power_of_two(s.peaks[v] - peaks[v]);
      totals[v] = s.totals[v] * s.shrinking[v];
    }
#pragma nounroll
    for (Queries& scores : s.scores) {
      UNROLLED(v, vectors) totals[v] += scores[v] = power_of_two(scores[v] - peaks[v]);
    }
    UNROLLED(v, vectors) s.peaks[v] = peaks[v], s.totals[v] = totals[v];
  }

  void add_values(Index first) {
    decode<value_size>(p.values, first);
#pragma nounroll
    for (Index column = 0; column < value_size; column += tile_size) {
      Tile sums;
      UNROLLED(i, tile_size)
      UNROLLED(v, vectors) sums[i][v] = s.sums[column + i][v] * s.shrinking[v];
      multiply_tile(sums, s.scores, block_keys,
                    [&](int i, Index k) { return lane(s.operand[k], column + i); });
      UNROLLED(i, tile_size) UNROLLED(v, vectors) s.sums[column + i][v] = sums[i][v];
    }
  }

  const Arguments& p;
  Share share_;
  Scratch& s;
};

void run(const Arguments& p) {
  const Share share = locate_share(p, divide_up(p.tokens * shared_heads, group_rows),
                                   [](Index tile) { return tile * group_rows; });
  Tiles::Scratch scratch;
  Tiles tiles(p, share, scratch);
#pragma nounroll
  for (Index first = share.first_key; first < share.end_key; first += block_keys)
    tiles.add_block(first);
  tiles.finish_all();
}
