// Converts between tensors whose elements lie in the same order.
#include "chunks.hpp"

void run(const Arguments& p) {
  for_each_chunk(
      p, [&](Place at, int count) { return load_bits<lanes>(p.source, at, count); },
      [&](Place at, auto bits, int count) {
        store(p.destination, at, decltype(p.source)::Type::decode(bits), count);
      });
}
