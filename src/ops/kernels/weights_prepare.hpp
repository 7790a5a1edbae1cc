// Writes a product's input as `blocks`, or else as `prepared`. A group takes one line.
#include "weights_input.hpp"

void run(const auto& p) {
  const Index line = group_id();
  if constexpr (requires { p.blocks; }) {
    quantize_line(p, line, [&](Index block) {
      return input_slab(p, quotient(block, p.slab_blocks), line) + modulo(block, p.slab_blocks);
    });
  } else {
    for_each_input_part(p, line, [&](Index column, InputValues values, int count) {
      if (count != 0) store(p.prepared, {line, 0, column}, values, count);
    });
  }
}
