// Quantizes a product's input. A group takes one line.
#include "weights_blocks.hpp"

void run(const Arguments& p) {
  quantize_line(p, group_id(), [&](Index block) {
    return input_slab(p, quotient(block, p.slab_blocks), group_id()) + modulo(block, p.slab_blocks);
  });
}
