// Converts from a tensor whose rows are adjacent to one whose columns are. A thread transposes
// square blocks in its registers, and a tile is `tile_rows` by `tile_columns` of them.
#include "tensors.hpp"

using From = decltype(Arguments::source)::Type;
using To = decltype(Arguments::destination)::Type;

// The shuffles work on the narrower type.
constexpr bool converts_first = sizeof(To::Bits) < sizeof(From::Bits);
using Narrow = Choose<converts_first, To::Bits, From::Bits>;

template <bool Now>
auto convert_if(auto bits) {
  if constexpr (Now) {
    return To::encode(From::decode(bits));
  } else {
    return bits;
  }
}

// Columns past the end hold anything.
void load_block(const Arguments& p, Place at, Vec<Narrow, side> (&block)[side]) {
  const int rows = count_before<side>(p.rows, at.row, side);
  const int columns = count_before<side>(p.columns, at.column, side);
  UNROLLED(column, side) {
    const Place from{at.plane, at.row, at.column + min(column, columns - 1)};
    block[column] = convert_if<converts_first>(load_bits<side, Along::Rows>(p.source, from, rows));
  }
  transpose(block);
}

template <int N>
void store_run(const Arguments& p, Place at, Vec<Narrow, N> run) {
  store_bits(p.destination, at, convert_if<!converts_first>(run),
             count_before<N>(p.columns, at.column, N));
}

// The blocks of a warp together read and write whole sectors.
void convert_directly(const auto& p, Place corner) {
  const Place at{corner.plane, corner.row + thread_id() / tile_columns * side,
                 corner.column + thread_id() % tile_columns * side};
  if (at.row >= p.rows || at.column >= p.columns) return;
  Vec<Narrow, side> block[side];
  load_block(p, at, block);
  UNROLLED(row, side) {
    if (row >= count_before<side>(p.rows, at.row, side)) continue;
    store_run(p, {at.plane, at.row + row, at.column}, block[row]);
  }
}

using Tile = Narrow[tile_rows * side][tile_columns * side + cache_line / sizeof(Narrow)];

void store_row(const auto& p, Place at, const Narrow* row) {
  constexpr int lanes = min(int{target::vector_bytes / sizeof(To::Bits)}, tile_columns * side);
  const Index columns = min(p.columns - at.column, tile_columns * side);
  for (Index column = 0; column < columns; column += lanes) {
    store_run(p, {at.plane, at.row, at.column + column},
              reinterpret_cast<const Vec<Narrow, lanes>&>(row[column]));
  }
}

// Each asks for another part of its run, since columns a power of two apart share a set of the
// cache.
void prefetch_next_columns(const auto& p, Place at, Index top) {
  constexpr int per_line = 8 * cache_line / From::width;
  if (modulo(at.row, per_line) != 0) return;
  UNROLLED(next, side) {
    const Index row = top + modulo(at.row + next * per_line, tile_rows * side);
    prefetch(p.source, {at.plane, row, at.column + side + next});
  }
}

// A CPU needs long runs on both sides, so a tile stops in its cache. One tile leaves while the next
// arrives, since memory reads and writes at once.
void convert_through_cache(const auto& p, Place corner) {
  constexpr int width = tile_columns * side;
  alignas(cache_line) Tile tiles[2];
  const Index rows = min(p.rows - corner.row, tile_rows * side);
  const Index end = min(p.columns, corner.column + p.tiles_per_group * width);
  Index stored = rows;
  for (Index start = corner.column, turn = 0; start < end + width; start += width, turn ^= 1) {
    const auto store_until = [&](Index last) {
#pragma nounroll
      for (; stored < min(last, rows); ++stored)
        store_row(p, {corner.plane, corner.row + stored, start - width}, tiles[turn ^ 1][stored]);
    };
    Index blocks = 0;
    for (Index column = 0; column < min(end - start, width); column += side) {
      for (Index row = 0; row < rows; row += side) {
        const Place at{corner.plane, corner.row + row, start + column};
        prefetch_next_columns(p, at, corner.row);
        Vec<Narrow, side> block[side];
        load_block(p, at, block);
        UNROLLED(i, side)
        reinterpret_cast<Vec<Narrow, side>&>(tiles[turn][row + i][column]) = block[i];
        store_until(quotient(++blocks * side, tile_columns));
      }
    }
    store_until(rows);
    stored = 0;
  }
}

void run(const auto& p) {
  const Index width = p.tiles_per_group * tile_columns * side;
  const Index across = divide_up(p.columns, width);
  const Index per_plane = across * divide_up(p.rows, tile_rows * side);
  const Index tile = modulo(group_id(), per_plane);
  const Place corner{quotient(group_id(), per_plane), quotient(tile, across) * tile_rows * side,
                     modulo(tile, across) * width};
  if constexpr (threads == 1) {
    convert_through_cache(p, corner);
  } else {
    convert_directly(p, corner);
  }
}
