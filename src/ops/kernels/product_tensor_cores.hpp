// A product on tensor cores. Slabs of 128 bytes of depth go through a ring of `stages` in shared
// memory, `stages_ahead` before they are used. The sums leave through the same memory, so that the
// result is stored in whole runs.
#include "product.hpp"

// For each 16 rows and 8 columns, a thread has two neighbouring sums of two rows that are 8 apart.
using WarpSums = Sum[warp_rows / 16][warp_columns / 2];

#include TENSOR_CORES

constexpr int slab_depth = stripe_bytes / sizeof(decltype(Arguments::a)::Bits);
static_assert(slab_depth == stripe_bytes / 2 || (a_is_along_depth && b_is_along_depth),
              "Only 16-bit operands can be read across their lines.");
constexpr int stage_bytes = (tile_rows + tile_columns) * stripe_bytes;

// The tile as the result lies in memory, padded against bank conflicts.
constexpr int runs = c_is_along_rows ? tile_columns : tile_rows;
constexpr int run_length = c_is_along_rows ? tile_rows : tile_columns;
constexpr int run_pitch = run_length + (c_is_along_rows ? 4 : 8);

alignas(8 * stripe_bytes)
    SHARED uchar memory[max(stages * stage_bytes, int{runs * run_pitch * sizeof(Sum)})];

void store_tile(const Arguments& p, const Tile& tile, const WarpSums& sums, uint row, uint column) {
  auto* staged = reinterpret_cast<LOCAL Sum*>(memory);
  row += thread_id() % 32U / 4;
  column += thread_id() % 4U * 2;
  UNROLLED(i, warp_rows / 16) UNROLLED(pair, warp_columns / 4) {
    const uint r = row + 16 * i + pair % 2 * 8;
    const uint c = column + pair / 2 * 8;
    const Vec<Sum, 2> both{sums[i][2 * pair], sums[i][2 * pair + 1]};
    if constexpr (c_is_along_rows) {
      UNROLLED(k, 2) staged[(c + k) * run_pitch + r] = both[k];
    } else {
      *reinterpret_cast<LOCAL Vec<Sum, 2>*>(&staged[r * run_pitch + c]) = both;
    }
  }
  meet();

  constexpr uint per_run = run_length / lanes;
  using Chunk [[gnu::aligned(min(16, 4 * lanes))]] = Vec<Sum, lanes>;
#pragma unroll 4
  for (int turn = 0; turn < runs * per_run / threads; ++turn) {
    const uint chunk = turn * threads + thread_id();
    const Index run = chunk / per_run;
    const Index within = chunk % per_run * lanes;
    const Vec<Sum, lanes> values =
        *reinterpret_cast<LOCAL Chunk*>(&staged[run * run_pitch + within]);
    const Place at{tile.result_plane, tile.row + (c_is_along_rows ? within : run),
                   tile.column + (c_is_along_rows ? run : within)};
    const int rows = count_before<lanes>(p.rows, at.row, tile_rows);
    const int columns = count_before<lanes>(p.columns, at.column, tile_columns);
    if (rows == 0 || columns == 0) continue;
    finish<c_is_along_rows ? Along::Rows : Along::Columns>(p, at, values,
                                                           c_is_along_rows ? rows : columns);
  }
}

void run(const Arguments& p) {
  const Tile tile = locate_tile<tile_rows, tile_columns>(p);
  const int steps = divide_up(tile.end_depth - tile.first_depth, slab_depth);
  const auto stage = [](uint step) {
    return static_cast<uint>(reinterpret_cast<ulong>(memory)) + step % stages * stage_bytes;
  };
  constexpr uint b_offset = tile_rows * stripe_bytes;
  const auto start_slabs = [&]<bool HasWholeDepth>(int step) {
    const Index depth = tile.first_depth + step * slab_depth;
    start_slab<tile_rows, a_is_along_depth, HasWholeDepth>(
        stage(step), p.a, {tile.plane, tile.row, depth}, p.rows, tile.end_depth);
    start_slab<tile_columns, b_is_along_depth, HasWholeDepth>(
        stage(step) + b_offset, p.b, {tile.plane, tile.column, depth}, p.columns, tile.end_depth);
  };
  const auto start_step = [&](int step) {
    if (step < quotient(tile.end_depth - tile.first_depth, slab_depth)) {
      start_slabs.operator()<true>(step);
    } else if (!is_depth_even && step < steps) {
      start_slabs.operator()<false>(step);
    }
    close_batch();
  };

  const uint warp = thread_id() / 32U;
  const uint row = warp / (tile_columns / warp_columns) * warp_rows;
  const uint column = warp % (tile_columns / warp_columns) * warp_columns;
  WarpSums sums = {};
#pragma nounroll
  for (int step = 0; step < stages_ahead; ++step) start_step(step);
#pragma nounroll
  for (int step = 0; step < steps; ++step) {
    await_batches<stages_ahead - 1>();
    if constexpr (!is_asynchronous) start_step(step + stages_ahead);
    multiply_slabs(sums, stage(step), stage(step) + b_offset, row, column);
    if constexpr (is_asynchronous) start_step(step + stages_ahead);
    await_products<1>(sums);
  }
  await_products<0>(sums);
  meet();
  store_tile(p, tile, sums, row, column);
}
