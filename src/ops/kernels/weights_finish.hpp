// Applies the gate and the addend to products that were made apart.
#include "chunks.hpp"
#include "weights_gate.hpp"

void run(const auto& p) {
  for_each_chunk(
      p,
      [&](Place at, int count) {
        Vec<float, lanes> values = load<lanes>(p.sums, at, count);
        if constexpr (requires { p.gates; }) {
          values *= open_gate(load<lanes>(p.gates, at, count), is_gelu);
        }
        if constexpr (requires { p.addend; })
          values += cast<float>(load<lanes>(p.addend, at, count));
        return values;
      },
      [&](Place at, auto values, int count) { store(p.result, at, values, count); });
}
