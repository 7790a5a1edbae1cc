// Copies a product's input, normed and converted. A group takes one line.
#include "weights_input.hpp"

void run(const Arguments& p) {
  for_each_input_part(p, group_id(), [&](Index column, InputValues values, int count) {
    if (count != 0) store(p.prepared, {group_id(), 0, column}, values, count);
  });
}
