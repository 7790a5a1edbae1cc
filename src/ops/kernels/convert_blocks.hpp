// Converts from a tensor whose rows are adjacent to one whose columns are. A thread transposes
// square blocks in its registers, and a group covers `tile_rows` by `tile_columns` of them.
#include "tensors.hpp"

using From = decltype(Arguments::source)::Type;
using To = decltype(Arguments::destination)::Type;

void convert_block(const Arguments& p, Place at, int rows, int columns) {
  // The shuffles work on the narrower type.
  constexpr bool converts_first = sizeof(To::Bits) < sizeof(From::Bits);
  const auto convert = []<bool Now>(auto bits) {
    if constexpr (Now) {
      return To::encode(From::decode(bits));
    } else {
      return bits;
    }
  };
  Vec<Choose<converts_first, To::Bits, From::Bits>, side> block[side];
  UNROLLED(column, side) {
    const Place from{at.plane, at.row, at.column + min(column, columns - 1)};
    block[column] = convert.template operator()<converts_first>(
        load_bits<side, Along::Rows>(p.source, from, rows));
  }
  transpose(block);
  UNROLLED(row, side) {
    if (row >= rows) continue;
    store_bits(p.destination, {at.plane, at.row + row, at.column},
               convert.template operator()<!converts_first>(block[row]), columns);
  }
}

void run(const Arguments& p) {
  const Index across = divide_up(p.columns, tile_columns * side);
  const Index down = divide_up(p.rows, tile_rows * side);
  const Index plane = quotient(group_id(), across * down);
  const Index tile = modulo(group_id(), across * down);
  for (int block = thread_id(); block < tile_rows * tile_columns; block += threads) {
    const Index row = (quotient(tile, across) * tile_rows + block / tile_columns) * side;
    const Index column = (modulo(tile, across) * tile_columns + block % tile_columns) * side;
    if (row >= p.rows || column >= p.columns) continue;
    convert_block(p, {plane, row, column}, count_before<side>(p.rows, row, side),
                  count_before<side>(p.columns, column, side));
  }
}
