// A product on the CPU. A thread takes a block of the result, and goes through the depth in slabs.
// It keeps a slab of `b` in its second-level cache, and passes `a` by it in strips of `tile_rows`
// lines, which add to tiles of sums in registers. Operands that suit that are read in place, and
// others are packed first.
#include "product_words.hpp"

constexpr int tile_columns = tile_vectors * lanes;
constexpr int slab_words = slab_depth / word_depth;
constexpr int tiles_across = most_block_columns / tile_columns;

using Sums = Words[tile_rows][tile_vectors];

struct Slab {
  Index plane;
  Index first;  // In the depth.
  Index end;

  int words() const { return divide_up(end - first, word_depth); }
};

// Calls `put(line, word, vector)` with vectors that run the given way and cover the slab's part of
// `lines` lines from `first`. Lines past `limit` hold anything.
template <Along Way, bool IsAlongDepth>
void pack(const auto& operand, Slab slab, Index first, int lines, Index limit, auto put) {
  const auto along_depth = [&](int line, int word) {
    const Index depth = slab.first + word * word_depth;
    return load_along_depth(operand, {slab.plane, min(first + line, limit - 1), depth},
                            is_depth_even ? vector_depth : min(slab.end - depth, vector_depth));
  };
  const auto across_lines = [&](int line, int word) {
    const Index depth = min(slab.first + word * word_depth, slab.end - 1);
    // These runs are too short for the processor to fetch ahead by itself.
    if (!has_one_slab) prefetch(operand, {slab.plane, first + line, depth + 12});
    return load_across_lines(operand, {slab.plane, first + line, depth},
                             count_before<lanes>(limit, first + line, lanes), slab.end);
  };
  constexpr bool transposes = IsAlongDepth != (Way == Along::Columns);
  const auto move = [&](int line, int word) {
    if constexpr (transposes) {
      Words block[lanes];
      UNROLLED(i, lanes) {
        block[i] = IsAlongDepth ? along_depth(line + i, word) : across_lines(line, word + i);
      }
      transpose(block);
      UNROLLED(i, lanes)
      put(IsAlongDepth ? line : line + i, IsAlongDepth ? word + i : word, block[i]);
    } else {
      put(line, word, IsAlongDepth ? along_depth(line, word) : across_lines(line, word));
    }
  };
  // Memory is read in its own order.
  constexpr int outer_step = transposes ? lanes : 1;
  if constexpr (IsAlongDepth) {
    for (int line = 0; line < lines; line += outer_step) {
      for (int word = 0; word < slab.words(); word += lanes) move(line, word);
    }
  } else {
    for (int word = 0; word < slab.words(); word += outer_step) {
      for (int line = 0; line < lines; line += lanes) move(line, word);
    }
  }
}

void multiply_tile(Sums& sums, int words, auto a_word, auto b_vector) {
#pragma nounroll
  for (long word = 0; word < words; ++word) {
    Words b[tile_vectors];
    UNROLLED(v, tile_vectors) b[v] = b_vector(word, v);
    UNROLLED(i, tile_rows) {
      const Words a = a_word(i, word);
      UNROLLED(v, tile_vectors) sums[i][v] = multiply_add(a, b[v], sums[i][v]);
    }
  }
}

class Block {
 public:
  Block(const Arguments& arguments, Place corner)
      : p(arguments),
        corner_(corner),
        rows_(length_from(corner.row, p.rows, p.block_rows)),
        columns_(length_from(corner.column, p.columns, p.block_columns)) {}

  struct Scratch {
    Words b[tiles_across][packs_b ? slab_words : 1][tile_vectors];
    // The padding keeps the lines apart in the cache.
    Words a[panel_rows][packs_a ? slab_words / lanes + 1 : 1];
    Sums sums[has_one_slab ? 1 : divide_up(most_block_rows, tile_rows)][tiles_across];
  };

  void multiply(Scratch& scratch) const {
    for (Index first = 0; first < p.depth; first += slab_depth) {
      const Slab slab{corner_.plane, first, min(first + slab_depth, p.depth)};
      if constexpr (packs_b) {
        pack<Along::Rows, b_is_along_depth>(
            p.b, slab, corner_.column, columns_, p.columns, [&](uint line, int word, Words vector) {
              scratch.b[line / tile_columns][word][line % tile_columns / lanes] = vector;
            });
      }
      for (int panel = 0; panel < rows_; panel += panel_rows) multiply_panel(scratch, slab, panel);
    }
  }

 private:
  // A constant, if all blocks are known to be whole.
  static int length_from(Index first, Index end, Index block) {
    return __builtin_constant_p(end % block) && end % block == 0 ? block : min(end - first, block);
  }

  void multiply_panel(Scratch& scratch, Slab slab, int panel) const {
    const int rows = min(rows_ - panel, panel_rows);
    if constexpr (packs_a) {
      pack<Along::Columns, a_is_along_depth>(
          p.a, slab, corner_.row + panel, rows, p.rows,
          [&](int line, uint word, Words vector) { scratch.a[line][word / lanes] = vector; });
    }
    for (int strip = 0; strip < rows; strip += tile_rows) {
      for (int tile = 0; tile * tile_columns < columns_; ++tile) {
        add_to_tile(scratch, slab, panel, strip, tile);
      }
    }
  }

  void add_to_tile(Scratch& scratch, Slab slab, int panel, int strip, int tile) const {
    const Index first_row = corner_.row + panel + strip;
    const Index column = corner_.column + tile * tile_columns;
    // Read in place, the last strip moves up so that all its lines exist.
    const Index row = packs_a ? first_row : min(first_row, p.rows - tile_rows);
    const auto count = [&](int v) {
      return count_before<lanes>(p.columns, column + v * lanes, tile_columns);
    };

    Sums& kept = scratch.sums[has_one_slab ? 0 : (panel + strip) / tile_rows][tile];
    Sums sums = {};
    if (!has_one_slab && slab.first != 0) {
      UNROLLED(i, tile_rows) UNROLLED(v, tile_vectors) sums[i][v] = kept[i][v];
    }
    multiply_tile(
        sums, slab.words(),
        [&](int i, long word) -> Sum {
          if constexpr (packs_a) return reinterpret_cast<Sum*>(scratch.a[strip + i])[word];
          return load<1>(p.a, {slab.plane, row + i, slab.first + word})[0];
        },
        [&](long word, int v) {
          if constexpr (packs_b) return scratch.b[tile][word][v];
          const Place at{slab.plane, column + v * lanes, slab.first + word * word_depth};
          return load_across_lines(p.b, at, count(v), slab.end);
        });
    if (!has_one_slab && slab.end != p.depth) {
      UNROLLED(i, tile_rows) UNROLLED(v, tile_vectors) kept[i][v] = sums[i][v];
      return;
    }
    UNROLLED(i, tile_rows) {
      if (p.rows % tile_rows != 0 && (row + i < first_row || row + i >= p.rows)) continue;
      UNROLLED(v, tile_vectors) {
        finish(p, {slab.plane, row + i, column + v * lanes}, sums[i][v], count(v));
      }
    }
  }

  const Arguments& p;
  Place corner_;
  int rows_;
  int columns_;
};

void run(const Arguments& p) {
  const Index across = divide_up(p.columns, p.block_columns);
  const Index per_plane = divide_up(p.rows, p.block_rows) * across;
  const Index first = group_id() * p.blocks_per_thread;
  Block::Scratch scratch;
  for (Index block = first; block < min(first + p.blocks_per_thread, per_plane * p.planes);
       ++block) {
    const Index within = modulo(block, per_plane);
    const Place corner{quotient(block, per_plane), quotient(within, across) * p.block_rows,
                       modulo(within, across) * p.block_columns};
    Block(p, corner).multiply(scratch);
  }
}
