// Each shader's output is its last tensor.
#include "shaders.inc"

#include <complex>

#include "kompute/session.hpp"

namespace plait::bench::kompute {
namespace {

int groups_for(int count, int local_size) {
  return (count + local_size - 1) / local_size;
}

Workload multiply(Session& s) {
  const int n = s.size(20'000, 250'000, 4'000'000, 4'000'000);
  const auto a = s.input<float>(n), b = s.input<float>(n), out = s.output<float>(n);
  return s.dispatches(s.algorithm(MULTIPLY_COMP_SPV, {a, b, out}, {}),
                      expect(s, out, 1e-6, [=](int i) { return a[i] * b[i]; }));
}

Workload logistic(Session& s) {
  const int n = s.size(2000, 100'000, 2'000'000, 2'000'000);
  const auto x = s.input<float>(2 * n), y = s.input<float>(n, 0, 1), weights = s.input<float>(3);
  const auto out = s.output<float>(4 * n);
  const auto expected = [=](int i) {
    const int sample = i % n;
    const std::array features{x[sample], x[n + sample], 1.0F};
    const double guess =
        1 / (1 + std::exp(-sum(0, 3, [&](int k) { return weights[k] * features[k]; })));
    return i / n < 3 ? (guess - y[sample]) * features[i / n]
                     : -y[sample] * std::log(guess) - (1 - y[sample]) * std::log(1 - guess);
  };
  return s.dispatches(s.algorithm(LOGISTIC_COMP_SPV, {x, y, weights, out}, {n}, {}, {n}),
                      expect(s, out, 1e-4, expected));
}

Workload matmul(Session& s, std::span<const uint32_t> spirv, int n, int tile) {
  const auto a = s.input<float>(n * n), b = s.input<float>(n * n), c = s.output<float>(n * n);
  return s.dispatches(
      s.algorithm(spirv, {a, b, c}, {groups_for(n, tile), groups_for(n, tile)}, {n}),
      expect(s, c, 1e-3, [=](int i) {
        return sum(0, n, [&](int k) { return a[i / n * n + k] * b[k * n + i % n]; });
      }));
}

Workload matmul_single(Session& s) {
  return matmul(s, MATMUL_SINGLE_COMP_SPV, s.size(32, 128, 400, 768), 1);
}

Workload matmul_naive(Session& s) {
  return matmul(s, MATMUL_NAIVE_COMP_SPV, s.size(48, 256, 800, 2048), 16);
}

Workload matmul_tiled(Session& s) {
  return matmul(s, MATMUL_TILED_COMP_SPV, 16 * s.size(4, 16, 48, 128), 16);
}

Workload blur(Session& s) {
  const int width = s.size(80, 400, 1920, 1920), height = s.size(60, 300, 1080, 1080);
  const auto in = s.input<float>(width * height), out = s.output<float>(width * height);
  const auto at = [=](int x, int y) {
    return in[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
  };
  return s.dispatches(
      s.algorithm(BLUR_COMP_SPV, {in, out}, {width, height}, {width, height}),
      expect(s, out, 1e-5, [=](int i) {
        return sum(0, 9, [&](int k) { return at(i % width + k % 3 - 1, i / width + k / 3 - 1); }) /
               9;
      }));
}

Workload saxpy(Session& s) {
  const int n = s.size(30'000, 1'000'000, 16'000'000, 16'000'000);
  const auto x = s.input<float>(n), y = s.input<float>(n), out = s.output<float>(n);
  return s.dispatches(s.algorithm(SAXPY_COMP_SPV, {x, y, out}, {groups_for(n, 256)}, {n}),
                      expect(s, out, 1e-6, [=](int i) { return 1.5 * x[i] + y[i]; }));
}

Workload transpose(Session& s) {
  const int width = 16 * s.size(10, 64, 256, 256), height = 16 * s.size(8, 48, 192, 192);
  const auto in = s.input<float>(width * height), out = s.output<float>(width * height);
  return s.dispatches(
      s.algorithm(TRANSPOSE_COMP_SPV, {in, out}, {width / 16, height / 16}, {width, height}),
      expect(s, out, 0, [=](int i) { return in[i % height * width + i / height]; }));
}

Workload reduce(Session& s) {
  const int groups = s.size(80, 2000, 60'000, 60'000);
  const auto in = s.input<float>(groups * 256), out = s.output<float>(groups);
  return s.dispatches(s.algorithm(REDUCE_COMP_SPV, {in, out}, {groups}),
                      expect(s, out, 1e-4, [=](int i) {
                        return sum(0, 256, [&](int k) { return in[i * 256 + k]; });
                      }));
}

Workload softmax(Session& s) {
  const int rows = s.size(8, 500, 16'000, 16'000), width = s.size(1000);
  const auto in = s.input<float>(rows * width, -4, 4), out = s.output<float>(rows * width);
  return s.dispatches(
      s.algorithm(SOFTMAX_COMP_SPV, {in, out}, {rows}, {width}), expect(s, out, 1e-7, [=](int i) {
        return 1 / sum(0, width,
                       [&](int k) { return std::exp(double{in[i / width * width + k]} - in[i]); });
      }));
}

Workload scan(Session& s) {
  const int groups = s.size(40, 1000, 60'000, 60'000);
  const auto in = s.input<uint32_t>(groups * 256, 0, 1000), out = s.output<uint32_t>(groups * 256);
  return s.dispatches(s.algorithm(SCAN_COMP_SPV, {in, out}, {groups}),
                      expect(s, out, 0, [=](int i) {
                        return sum(i / 256 * 256, i + 1, [&](int k) { return in[k]; });
                      }));
}

Workload histogram(Session& s) {
  const int groups = s.size(4, 100, 2000, 2000), share = s.size(8192);
  const auto in = s.input<uint32_t>(groups * share, 0, 255), out = s.output<uint32_t>(groups * 256);
  return s.dispatches(s.algorithm(HISTOGRAM_COMP_SPV, {in, out}, {groups}, {share}),
                      expect_all(s, out, [=] {
                        std::vector<uint32_t> counts(out.size());
                        for (size_t i = 0; i < in.size(); ++i) ++counts[i / share * 256 + in[i]];
                        return counts;
                      }));
}

Workload heat(Session& s) {
  const int n = s.size(160, 1000, 4000, 4000), groups = groups_for(n, 16);
  const auto in = s.input<float>(n * n), out = s.output<float>(n * n);
  const auto expected = [=](int i) -> double {
    if (i < n || i >= n * n - n || i % n == 0 || i % n == n - 1) return in[i];
    return in[i] + 0.2 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] - 4.0 * in[i]);
  };
  return s.dispatches(s.algorithm(HEAT_COMP_SPV, {in, out}, {groups, groups}, {n}),
                      expect(s, out, 1e-5, expected));
}

Workload convolve(Session& s) {
  const int n = 8 * s.size(8, 64, 384, 384), side = 7, padded = n + side - 1;
  const auto in = s.input<float>(padded * padded), weights = s.input<float>(side * side);
  const auto out = s.output<float>(n * n);
  return s.dispatches(
      s.algorithm(CONVOLVE_COMP_SPV, {in, weights, out}, {n / 8, n / 8}, {n}, {side}),
      expect(s, out, 1e-4, [=](int i) {
        return sum(0, side * side, [&](int k) {
          return weights[k] * in[(i / n + k / side) * padded + i % n + k % side];
        });
      }));
}

Workload nbody(Session& s) {
  const int n = 128 * s.size(2, 16, 64, 512);
  const auto bodies = s.input<float>(4 * n, 0, 1), out = s.output<float>(4 * n);
  const auto expected = [=](int i) {
    const auto offset = [&](int other, int axis) {
      return bodies[4 * other + axis] - bodies[i / 4 * 4 + axis];
    };
    if (i % 4 == 3) return 0.0;
    return sum(0, n, [&](int other) {
      const double square =
          0.01 + sum(0, 3, [&](int k) { return offset(other, k) * offset(other, k); });
      return offset(other, i % 4) * bodies[4 * other + 3] / (square * std::sqrt(square)) / n;
    });
  };
  return s.dispatches(s.algorithm(NBODY_COMP_SPV, {bodies, out}, {n / 128}, {n}),
                      expect(s, out, 1e-3, expected));
}

// Near the set's edge the count depends on rounding, so a few samples may differ.
Workload mandelbrot(Session& s) {
  const int n = 8 * s.size(8, 64, 256, 512), limit = 200;
  const auto out = s.output<uint32_t>(n * n);
  const auto steps_at = [=](int i) {
    const std::complex c(2.5 * (i % n) / n - 2, 2.5 * std::floor(1.0 * i / n) / n - 1.25);
    int steps = 0;
    for (std::complex<double> z; steps < limit && std::norm(z) <= 4; ++steps) z = z * z + c;
    return steps;
  };
  const auto check = [=, &s] {
    const std::vector<uint32_t>& counts = s.read(out);
    const int samples = 5000, stride = n * n / samples | 1;
    const double wrong = sum(0, n * n / stride, [&](int k) {
      return static_cast<int>(counts[k * stride]) != steps_at(k * stride);
    });
    require(wrong < samples / 100.0, "{} of {} samples are wrong.", wrong, samples);
  };
  return s.dispatches(s.algorithm(MANDELBROT_COMP_SPV, {out}, {n / 8, n / 8}, {n, limit}), check);
}

}  // namespace

std::vector<Case> shader_cases() {
  return {{"multiply", multiply, "single"},
          {"logistic", logistic, "single"},
          {"matmul_single", matmul_single, "single"},
          {"blur", blur, "single"},
          {"saxpy", saxpy},
          {"matmul_naive", matmul_naive},
          {"matmul_tiled", matmul_tiled},
          {"transpose", transpose},
          {"reduce", reduce},
          {"softmax", softmax},
          {"scan", scan},
          {"histogram", histogram},
          {"heat", heat},
          {"convolve", convolve},
          {"nbody", nbody},
          {"mandelbrot", mandelbrot}};
}

}  // namespace plait::bench::kompute
