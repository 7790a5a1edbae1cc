// Evaluates a formula without reductions.
#include "chunks.hpp"
#include "formula.hpp"

void run(const Arguments& p) {
  for_each_chunk(
      p, [&](Place at, int count) { return FORMULA; },
      [&](Place at, Values values, int count) { store(p.result, at, values, count); });
}
