// Finishes a product whose depth was split among groups, by adding their sums in a fixed order.
#include "chunks.hpp"
#include "product.hpp"

void run(const Arguments& p) {
  for_each_chunk(
      p,
      [&](Place at, int count) {
        Vec<Sum, lanes> sums = 0;
#pragma unroll 8
        for (int split = 0; split < p.splits; ++split) {
          sums += load<lanes>(p.parts, {at.plane * p.splits + split, at.row, at.column}, count);
        }
        return sums;
      },
      [&](Place at, Vec<Sum, lanes> sums, int count) { finish(p, at, sums, count); });
}
