// Layers of neural networks.

#include <numbers>

#include "cases/cases.hpp"

namespace plait::bench {
namespace {

// These two hold for positive, normal halves.
double from_half(uint16_t bits) {
  return std::ldexp(1024 + bits % 1024, bits / 1024 - 25);
}

double half_bits(double value) {
  const int exponent = std::ilogb(value);
  return 1024 * (exponent + 14 + std::ldexp(value, -exponent));
}

Workload half_scale(Session& s) {
  const int pixels = s.size(1000, 10'000, 250'000, 250'000), channels = s.size(24, 128, 128, 128);
  const auto in = s.input<uint16_t>(pixels * channels, half_bits(0.125), half_bits(8));
  const auto scales = s.input<float>(channels, 0.5, 2), shifts = s.input<float>(channels, 0, 1);
  const auto out = s.output<uint16_t>(in.size());
  return {
      s.launch("half_scale", {{pixels, channels}}, scales, shifts, in, out),
      expect(s, out, 0.51, [=](int i) {
        return half_bits(std::min(from_half(in[i]) * scales[i / pixels] + shifts[i / pixels], 6.0));
      })};
}

Workload im2col(Session& s) {
  constexpr int window = 3;
  const int side = s.size(14, 56, 224, 224), channels = s.size(6, 24, 64, 64);
  const int count = channels * window * window * side * side;
  const auto in = s.input<float>(channels * side * side), out = s.output<float>(count);
  return {s.launch("im2col", {{count}, {256}}, count, side, side, window, in, out),
          expect(s, out, 0, [=](int i) {
            const int row = i / (side * side);
            const int x = i % side + row % window - 1,
                      y = i / side % side + row / window % window - 1;
            const bool is_inside = std::min(x, y) >= 0 && std::max(x, y) < side;
            return is_inside ? in[(row / (window * window) * side + y) * side + x] : 0;
          })};
}

Workload gelu(Session& s) {
  const int n = s.size(10'000, 1'000'000, 16'000'000, 32'000'000);
  const auto in = s.input<float>(n, -5, 5), out = s.output<float>(n);
  return {s.launch("gelu", {{n}, {256}}, n, in, out), expect(s, out, 1e-5, [=](int i) {
            return in[i] * std::erfc(-in[i] / std::numbers::sqrt2) / 2;
          })};
}

Workload lstm_cell(Session& s) {
  const int units = s.size(128, 512, 1024, 1024), batch = s.size(16, 500, 6000, 10'000);
  const auto gates = s.input<float>(4 * units * batch, -4, 4),
             cells = s.input<float>(units * batch);
  const auto out = s.output<float>(cells.size());
  return {s.launch("lstm_cell", {{units, batch}}, gates, cells, out),
          expect(s, out, 1e-5, [=](int i) {
            const auto gate = [&](int k) -> double {
              return gates[(i / units * 4 + k) * units + i % units];
            };
            const auto open = [&](int k) { return 1 / (1 + std::exp(-gate(k))); };
            return open(3) * std::tanh(open(1) * cells[i] + open(0) * std::tanh(gate(2)));
          })};
}

}  // namespace

std::vector<Case> layer_cases() {
  return {{"half_scale", half_scale}, {"im2col", im2col}, {"gelu", gelu}, {"lstm_cell", lstm_cell}};
}

}  // namespace plait::bench
