// Attention for few queries on a CPU, which reads keys and values once, where they lie. A group
// takes heads of one token, `tile_rows` of them at a time, and vectors run along a key or a value.
#include "attention.hpp"

using Floats = Vec<float, lanes>;

constexpr int block_keys = 64;
constexpr int key_vectors = divide_up(key_size, lanes);
constexpr int value_vectors = divide_up(value_size, lanes);
constexpr int tile_keys = lanes / tile_rows;

struct Row {
  Floats query[key_vectors];
  Floats sums[value_vectors];
  Floats scores[block_keys / lanes];  // Later the weights.
  Floats mask[block_keys / lanes];
  Weighing weighing;
  float slope;
};

template <int Size>
Floats load_vector(const auto& tensor, Index plane, Index row, Index vector) {
  return load<lanes>(tensor, {plane, row, vector * lanes},
                     count_before<lanes>(Size, vector * lanes, lanes));
}

// Lane i of the result is the sum of the lanes of `vectors[i]`.
template <int Half = lanes / 2>
Floats sum_each(Floats (&vectors)[lanes]) {
  if constexpr (Half == 0) {
    return vectors[0];
  } else {
    UNROLLED(i, Half) {
      const Floats a = vectors[i];
      const Floats b = vectors[i + Half];
      vectors[i] =
          shuffle<lanes>(a, b, [](int lane) { return lane & Half ? lanes + lane : lane; }) +
          shuffle<lanes>(a, b,
                         [](int lane) { return lane & Half ? lanes + lane - Half : lane + Half; });
    }
    return sum_each<Half / 2>(vectors);
  }
}

void score_keys(const Arguments& p, Row* rows, Index plane, Index first, Index count) {
#pragma nounroll
  for (Index key = 0; key < count; key += tile_keys) {
    // The values are next.
    UNROLLED(k, tile_keys) prefetch_row<value_size>(p.values, plane, first + key + k);
    Floats products[lanes] = {};
#pragma unroll key_vectors <= 4 ? 4 : 2
    for (Index v = 0; v < key_vectors; ++v) {
      UNROLLED(k, tile_keys) {
        const Index row = first + min(key + k, count - 1);
        const Floats part = load_vector<key_size>(p.keys, plane, row, v);
        UNROLLED(i, tile_rows) products[i * tile_keys + k] += rows[i].query[v] * part;
      }
    }
    const Floats sums = sum_each(products);
    UNROLLED(i, tile_rows) {
      Vec<float, tile_keys> part;
      UNROLLED(k, tile_keys) part[k] = sums[i * tile_keys + k];
      reinterpret_cast<Vec<float, tile_keys>*>(rows[i].scores)[key / tile_keys] = part;
    }
  }
}

// Turns scores into weights, and returns by how much the earlier ones shrink.
float weigh(const Arguments& p, Row& row) {
  Floats scores[block_keys / lanes];
  Floats peaks = row.weighing.peak;
  UNROLLED(v, block_keys / lanes) {
    scores[v] = add_mask(to_score(p, row.scores[v]), row.mask[v], row.slope);
    peaks = larger(peaks, scores[v]);
  }
  const float peak = fold_lanes(peaks, larger);
  const float shrinking = power_of_two(row.weighing.peak - peak);
  Floats total = 0;
  UNROLLED(v, block_keys / lanes) total += row.scores[v] = power_of_two(scores[v] - peak);
  row.weighing = {peak, row.weighing.total * shrinking + sum_of_lanes(total)};
  return shrinking;
}

void add_values(const Arguments& p, Row* rows, const float* shrinking, Index plane, Index first,
                Index count) {
#pragma nounroll
  for (Index start = 0; start < value_vectors; start += tile_vectors) {
    Floats sums[tile_rows][tile_vectors];
    UNROLLED(i, tile_rows)
    UNROLLED(v, tile_vectors) sums[i][v] = rows[i].sums[start + v] * shrinking[i];
#pragma nounroll
    for (Index key = 0; key < count; ++key) {
      if (start == 0) prefetch_row<key_size>(p.keys, plane, first + key + block_keys);
      UNROLLED(v, tile_vectors) {
        const Floats part = load_vector<value_size>(p.values, plane, first + key, start + v);
        UNROLLED(i, tile_rows) sums[i][v] += part * reinterpret_cast<float*>(rows[i].scores)[key];
      }
    }
    UNROLLED(i, tile_rows) UNROLLED(v, tile_vectors) rows[i].sums[start + v] = sums[i][v];
  }
}

void run(const Arguments& p) {
  constexpr Index per_token = divide_up(shared_heads, group_rows);
  const Share share = locate_share(p, p.tokens * per_token, [](Index tile) {
    return quotient(tile, per_token) * shared_heads + modulo(tile, per_token) * group_rows;
  });
  const int used = min(shared_heads - modulo(share.first_row, shared_heads), group_rows);
  const auto query = [&](int row) { return query_at(p, share, min(row, used - 1)); };
  Row rows[group_rows];
#pragma nounroll
  for (int i = 0; i < group_rows; ++i) {
    const Query it = query(i);
    for (int v = 0; v < key_vectors; ++v) {
      rows[i].query[v] = load_vector<key_size>(p.queries, it.plane, it.token, v);
    }
    for (Floats& sums : rows[i].sums) sums = 0;
    rows[i].slope = slope_of(p, it);
  }
#pragma nounroll
  for (Index first = share.first_key; first < share.end_key; first += block_keys) {
    // Up to the last key that a row sees.
    Vec<int, lanes> seen = 0;
#pragma nounroll
    for (int i = 0; i < group_rows; ++i) {
#pragma nounroll
      for (int v = 0; v < block_keys / lanes; ++v) {
        rows[i].mask[v] = mask_at<lanes>(p, query(i), first + v * lanes, share.end_key);
        seen = larger(seen,
                      (rows[i].mask[v] != masked) & (lane_numbers<int, lanes>() + (v * lanes + 1)));
      }
    }
    const int count = fold_lanes(seen, larger);
    if (count == 0) continue;
#pragma nounroll
    for (int tile = 0; tile < used; tile += tile_rows) {
      score_keys(p, &rows[tile], share.key_plane, first, count);
      float shrinking[tile_rows];
#pragma nounroll
      for (int i = 0; i < tile_rows; ++i) shrinking[i] = weigh(p, rows[tile + i]);
      add_values(p, &rows[tile], shrinking, share.key_plane, first, count);
    }
  }
#pragma nounroll
  for (int i = 0; i < used; ++i) {
#pragma nounroll
    for (int v = 0; v < value_vectors; ++v) {
      finish(p, query(i), share.split, rows[i].weighing, v * lanes, rows[i].sums[v]);
    }
  }
}
