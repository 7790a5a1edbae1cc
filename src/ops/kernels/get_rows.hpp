// Copies the rows of `table` that `indices` names.
#include "chunks.hpp"

void run(const Arguments& p) {
  for_each_chunk(
      p,
      [&](Place at, int count) {
        const long row = load<1>(p.indices, {at.plane, at.row})[0];
        if (row < 0 || row >= p.table_rows) return decltype(load<lanes>(p.table, at))(0);
        return load<lanes>(p.table, {at.plane, static_cast<Index>(row), at.column}, count);
      },
      [&](Place at, auto values, int count) { store(p.result, at, values, count); });
}
