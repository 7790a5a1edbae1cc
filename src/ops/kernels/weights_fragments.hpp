// Weights times the lines that chose their expert, on a GPU's tensor cores. The group decodes a
// slab of its rows into shared memory, beside its lines; each 32 threads take 16 of the rows.
#include "fragments.hpp"
#include "weights.hpp"

constexpr int slab_depth = 128;

using Half = decltype(Arguments::input)::Type;
using Sums = Vec<float, 4>[tile_lines / 16][2];

// The padding avoids bank conflicts.
alignas(16) SHARED ushort shared_rows[group_rows][slab_depth + 8];
alignas(16) SHARED ushort shared_lines[tile_lines][slab_depth + 8];

// Four neighbouring threads take 32 columns of a row, as suits panels.
template <int Rows>
struct Slab {
  static constexpr int turns = Rows * slab_depth / 8 / threads;
  static int row(int turn) { return (turn * threads + thread_id()) / 4U % Rows; }
  static int column(int turn) {
    return (turn * threads + thread_id()) / (4U * Rows) * 32 + thread_id() % 4U * 8;
  }

  // `start_of(row)` is the place of the slab's first column.
  Slab(const auto& tensor, Index depth, auto start_of) {
    FOR_FRAGMENTS(turn, turns) {
      Place at = start_of(row(turn));
      at.column += column(turn);
      const bool is_past = depth % slab_depth != 0 && at.column >= depth;
      parts[turn] =
          load_halves<Half>(tensor, at, is_past ? 0 : count_before<8>(depth, at.column, 8));
    }
  }

  void put(auto& to) const {
    FOR_FRAGMENTS(turn, turns) * reinterpret_cast<LOCAL Halves*>(&to[row(turn)][column(turn)]) =
        parts[turn];
  }

  Halves parts[turns];
};

void multiply_rows(Sums& sums, const auto& weights, const auto& batch, Index row, Index rows,
                   Index first) {
  const auto& p = batch.p;
  static_assert(4 * tile_lines == threads);
  const Index own_line = batch.input_line(first + Slab<tile_lines>::row(0));
#pragma nounroll
  for (Index start = 0; start < p.depth; start += slab_depth) {
    const Slab<tile_lines> lines(p.input, p.depth, [&](int) { return Place{own_line, 0, start}; });
    const Slab<group_rows> decoded(
        weights, p.depth, [&](int i) { return Place{batch.plane, min(row + i, rows - 1), start}; });
    meet();
    lines.put(shared_lines);
    decoded.put(shared_rows);
    meet();
    FOR_FRAGMENTS(step, slab_depth / 16) {
      const Vec<uint, 4> b = load_pairs<false>([&](uint matrix, uint i) {
        return &shared_rows[thread_id() / 32U * 16 + matrix / 2 * 8 + i]
                           [16 * step + matrix % 2 * 8];
      });
      FOR_FRAGMENTS(tile, tile_lines / 16) {
        const Vec<uint, 4> a = load_pairs<false>([&](uint matrix, uint i) {
          return &shared_lines[16 * tile + matrix % 2 * 8 + i][16 * step + matrix / 2 * 8];
        });
        multiply_pairs<Half>(sums[tile][0], a, b.lo);
        multiply_pairs<Half>(sums[tile][1], a, b.hi);
      }
    }
  }
}

void run(const Arguments& p) {
  for_each_share<tile_lines>(p, [&](const auto& output, const auto& batch, Index row, Index first) {
    Sums sums = {}, gates = {};
    multiply_rows(sums, output.weights, batch, row, output.rows, first);
    if constexpr (requires { output.gate.start; }) {
      multiply_rows(gates, output.gate, batch, row, output.rows, first);
    }
    const uint thread = thread_id();
    FOR_FRAGMENTS(eighth, tile_lines / 8) {
      const Index member = first + 8 * eighth + thread % 32 / 4;
      if (member >= batch.count) continue;
      const auto pair = [&](const Sums& it, int j) {
        return eighth % 2 == 0 ? it[eighth / 2][j].lo : it[eighth / 2][j].hi;
      };
      UNROLLED(j, 2) {
        output.finish(batch.line(member), row + thread / 32 * 16 + 8 * j + thread % 4 * 2,
                      pair(sums, j), pair(gates, j));
      }
    }
  });
}
