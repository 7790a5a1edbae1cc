// One thread adds a chunk of every row, so indices may repeat.
#include "chunks.hpp"

void run(const Arguments& p) {
  for_each_chunk(p, [&](Place at, int count) {
    for (at.row = 0; at.row < p.given_rows; ++at.row) {
      const long row = load<1>(p.indices, {0, 0, at.row})[0];
      if (row < 0 || row >= p.table_rows) continue;
      const Place to{0, static_cast<Index>(row), at.column};
      const auto addend = cast<float>(load<lanes>(p.given, at, count));
      store(p.table, to, cast<float>(load<lanes>(p.table, to, count)) + addend, count);
    }
  });
}
