// Forward substitution, for a chunk of columns at a time.
#include "chunks.hpp"

void run(const Arguments& p) {
  for_each_chunk(p, [&](Place at, int count) {
    for (Index row = 0; row < p.order; ++row) {
      const auto factor = [&](Index k) -> float { return load<1>(p.lower, {at.plane, row, k})[0]; };
      auto rest = cast<float>(load<lanes>(p.given, {at.plane, row, at.column}, count));
      for (Index k = 0; k < row; ++k)
        rest -= cast<float>(load<lanes>(p.result, {at.plane, k, at.column}, count)) * factor(k);
      store(p.result, {at.plane, row, at.column}, rest / factor(row), count);
    }
  });
}
