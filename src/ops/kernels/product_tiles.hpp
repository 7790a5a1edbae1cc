// A product in a GPU's ordinary arithmetic. A group passes slabs of both operands through shared
// memory, and each thread keeps `thread_quads` squared blocks of four by four sums.
#include "product.hpp"

using Quad = Vec<Sum, 4>;

// A slab of one operand, with the lines adjacent.
template <int Lines>
using Slab = Quad[slab_depth][Lines / 4 + 1];

SHARED Slab<tile_rows> a_slabs[2];
SHARED Slab<tile_columns> b_slabs[2];

// This thread's part of a slab, on its way from the operand to shared memory.
template <int Lines, bool IsAlongDepth>
class Carrier {
 public:
  void fetch(const auto& operand, Place corner, Index lines, Index end_depth) {
    UNROLLED(turn, turns) {
      const Place at{corner.plane, corner.row + line(turn), corner.column + depth(turn)};
      const int along_depth = is_depth_even ? 4 : clamp(end_depth - at.column, 0, 4);
      const int across = count_before<4>(lines, at.row, Lines);
      constexpr Along way = IsAlongDepth ? Along::Columns : Along::Rows;
      const int count = along_depth == 0 || across == 0 ? 0 : IsAlongDepth ? along_depth : across;
      if (has_work(turn)) quads_[turn] = cast<Sum>(load<4, way>(operand, at, count));
    }
  }

  void deliver(LOCAL Slab<Lines>& slab) const {
    UNROLLED(turn, turns) {
      if (!has_work(turn)) continue;
      if constexpr (IsAlongDepth) {
        UNROLLED(k, 4) {
          reinterpret_cast<LOCAL Sum*>(slab[depth(turn) + k])[line(turn)] = quads_[turn][k];
        }
      } else {
        slab[depth(turn)][line(turn) / 4] = quads_[turn];
      }
    }
  }

 private:
  static constexpr int quads = Lines * slab_depth / 4;
  static constexpr int turns = divide_up(quads, threads);
  static constexpr int per_run = (IsAlongDepth ? slab_depth : Lines) / 4;

  static int quad(int turn) { return turn * threads + thread_id(); }
  static bool has_work(int turn) { return quads % threads == 0 || quad(turn) < quads; }
  static int line(int turn) {
    return IsAlongDepth ? quad(turn) / per_run : quad(turn) % per_run * 4;
  }
  static int depth(int turn) {
    return IsAlongDepth ? quad(turn) % per_run * 4 : quad(turn) / per_run;
  }

  Quad quads_[turns];
};

void run(const Arguments& p) {
  constexpr int across = tile_columns / 4 / thread_quads;
  constexpr int down = threads / across;
  const int x = thread_id() % across;
  const int y = thread_id() / across;
  const Tile tile = locate_tile<tile_rows, tile_columns>(p);

  Carrier<tile_rows, a_is_along_depth> a_carrier;
  Carrier<tile_columns, b_is_along_depth> b_carrier;
  const auto fetch = [&](Index depth) {
    a_carrier.fetch(p.a, {tile.plane, tile.row, depth}, p.rows, tile.end_depth);
    b_carrier.fetch(p.b, {tile.plane, tile.column, depth}, p.columns, tile.end_depth);
  };
  Quad sums[thread_quads][4][thread_quads] = {};
  fetch(tile.first_depth);
  int side = 0;
#pragma nounroll
  for (Index depth = tile.first_depth; depth < tile.end_depth; depth += slab_depth, side ^= 1) {
    a_carrier.deliver(a_slabs[side]);
    b_carrier.deliver(b_slabs[side]);
    meet();
    if (depth + slab_depth < tile.end_depth) fetch(depth + slab_depth);
    UNROLLED(k, slab_depth) {
      UNROLLED(i, thread_quads) UNROLLED(j, thread_quads) {
        const Quad a = a_slabs[side][k][y + i * down];
        const Quad b = b_slabs[side][k][x + j * across];
        UNROLLED(row, 4) sums[i][row][j] += a[row] * b;
      }
    }
  }

  UNROLLED(i, thread_quads) UNROLLED(row, 4) UNROLLED(j, thread_quads) {
    const Place at{tile.result_plane, tile.row + (y + i * down) * 4 + row,
                   tile.column + (x + j * across) * 4};
    if (count_before<1>(p.rows, at.row, tile_rows) == 0) continue;
    finish(p, at, sums[i][row][j], count_before<4>(p.columns, at.column, tile_columns));
  }
}
