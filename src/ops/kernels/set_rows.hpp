// Stores each row of `source` in the row of `destination` that `indices` names. A row whose index
// is out of range is left out and, if there is a `report`, noted there.
#include "chunks.hpp"

void run(const auto& p) {
  for_each_chunk(
      p, [&](Place at, int count) { return load<lanes>(p.source, at, count); },
      [&](Place at, auto values, int count) {
        const Vec<long, 1> row = cast<long>(load<1>(p.indices, {at.plane, at.row}));
        if (row[0] >= 0 && row[0] < p.destination_rows) {
          store(p.destination, {at.plane, static_cast<Index>(row[0]), at.column}, values, count);
        } else if constexpr (requires { p.report; }) {
          // Zero means that all is well, and is never out of range.
          __atomic_store_n(p.report.start, row[0], __ATOMIC_RELAXED);
        }
      });
}
