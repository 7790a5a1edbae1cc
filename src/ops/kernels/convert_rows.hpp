// Converts between tensors whose elements lie in the same order.
#include "chunks.hpp"

// A source that fits no cache arrives faster if asked for before the processor would.
template <class Source>
void read_ahead(const Source& source, Place at) {
  if constexpr (decltype(Arguments::destination)::streams && !Quantized<Source>) {
    constexpr int per_line = 8 * cache_line / Source::Type::width;
    constexpr int lines_ahead = 64;
    UNROLLED(line, divide_up(lanes, per_line))
    prefetch(source, {at.plane, at.row, at.column + (lines_ahead + line) * per_line});
  }
}

void run(const Arguments& p) {
  for_each_chunk(
      p,
      [&](Place at, int count) {
        read_ahead(p.source, at);
        return load_bits<lanes>(p.source, at, count);
      },
      [&](Place at, auto bits, int count) {
        store(p.destination, at, decltype(p.source)::Type::decode(bits), count);
      });
}
