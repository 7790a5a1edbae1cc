#include <complex>
#include <numbers>
#include <numeric>

#include "cases/cases.hpp"

namespace plait::bench {
namespace {

Workload saxpy(Session& s) {
  const int n = s.size(30'000, 1'000'000, 16'000'000, 32'000'000);
  const auto x = s.input<float>(n), y = s.input<float>(n);
  const auto out = s.output<float>(n);
  return {s.launch("saxpy", {{n}}, 1.5F, x, y, out),
          expect(s, out, 1e-6, [=](int i) { return 1.5 * x[i] + y[i]; })};
}

Workload gemm(Session& s, const char* kernel, int n, const Range& range) {
  const auto a = s.input<float>(n * n), b = s.input<float>(n * n);
  const auto c = s.output<float>(n * n);
  return {s.launch(kernel, range, n, a, b, c), expect(s, c, 1e-3, [=](int i) {
            return sum(0, n, [&](int k) { return a[i / n * n + k] * b[k * n + i % n]; });
          })};
}

Workload gemm_naive(Session& s) {
  const int n = s.size(48, 360, 800, 2000);
  return gemm(s, "gemm_naive", n, {{n, n}});
}

Workload gemm_tiled(Session& s) {
  const int n = 16 * s.size(4, 24, 56, 128);
  return gemm(s, "gemm_tiled", n, {{n, n}, {16, 16}, Groups::Fixed});
}

Workload gemm_float4(Session& s) {
  const int n = 4 * s.size(16, 112, 320, 768);
  return gemm(s, "gemm_float4", n, {{n / 4, n / 4}, {8, 8}, Groups::Dividing});
}

Workload gemv_rows(Session& s) {
  const int rows = s.size(200, 1500, 12'000, 100'000), cols = s.size(150, 1100, 3000, 300);
  const auto a = s.input<float>(rows * cols), x = s.input<float>(cols);
  const auto y = s.output<float>(rows);
  return {s.launch("gemv_rows", {{rows}, {64}}, rows, cols, a, x, y),
          expect(s, y, 1e-3, [=](int i) {
            return sum(0, cols, [&](int j) { return a[i * cols + j] * x[j]; });
          })};
}

Workload dgemv_columns(Session& s) {
  const int rows = s.size(500, 1500, 12'000, 100'000), cols = s.size(60, 700, 1500, 200);
  const auto a = s.input<double>(rows * cols), x = s.input<double>(cols);
  const auto y = s.output<double>(rows);
  return {s.launch("dgemv_columns", {{rows}, {128}}, rows, cols, a, x, y),
          expect(s, y, 1e-11, [=](int i) {
            return sum(0, cols, [&](int j) { return a[j * rows + i] * x[j]; });
          })};
}

Workload transpose(Session& s) {
  const int width = s.size(160, 1200, 5000, 6000), height = s.size(120, 900, 4000, 5000);
  const auto in = s.input<float>(width * height);
  const auto out = s.output<float>(width * height);
  return {s.launch("transpose", {{width, height}, {16, 16}, Groups::Fixed}, width, height, in, out),
          expect(s, out, 0, [=](int i) { return in[i % height * width + i / height]; })};
}

// Sparse matrices from meshes have their entries near the diagonal.
int column_near(int row, int distance, int rows) {
  return std::clamp(row + distance - 500, 0, rows - 1);
}

Workload spmv_csr(Session& s) {
  const int rows = s.size(2000, 100'000, 1'500'000, 1'500'000);
  std::vector<int> offsets = s.random<int>(rows + 1, 2, 24);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0);
  std::vector<int> places = s.random<int>(offsets.back(), 0, 1000);
  for (int row = 0; row < rows; ++row) {
    for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
      places[k] = column_near(row, places[k], rows);
    }
  }
  const auto starts = s.input(offsets), columns = s.input(places);
  const auto values = s.input<float>(columns.size()), x = s.input<float>(rows);
  const auto y = s.output<float>(rows);
  return {s.launch("spmv_csr", {{rows}, {128}}, rows, starts, columns, values, x, y),
          expect(s, y, 1e-5, [=](int i) {
            return sum(starts[i], starts[i + 1], [&](int k) { return values[k] * x[columns[k]]; });
          })};
}

Workload spmv_ell(Session& s) {
  const int rows = s.size(2000, 100'000, 1'500'000, 1'500'000), width = 12;
  const std::vector<int> lengths = s.random<int>(rows, 8, width);
  std::vector<int> places = s.random<int>(rows * width, 0, 1000);
  for (int k = 0; k < rows * width; ++k) {
    places[k] = k / rows < lengths[k % rows] ? column_near(k % rows, places[k], rows) : -1;
  }
  const auto columns = s.input(places);
  const auto values = s.input<float>(columns.size()), x = s.input<float>(rows);
  const auto y = s.output<float>(rows);
  return {s.launch("spmv_ell", {{rows}}, rows, width, columns, values, x, y),
          expect(s, y, 1e-5, [=](int i) {
            return sum(0, lengths[i],
                       [&](int k) { return values[k * rows + i] * x[columns[k * rows + i]]; });
          })};
}

Workload fft(Session& s) {
  const int n = 512, signals = s.size(4, 128, 16'384, 16384);
  const auto in = s.input<float>(2 * n * signals);
  std::array spare{s.output<float>(in.size()), s.output<float>(in.size())};
  const cl::Program program = s.build(kernel_source("fft"));
  std::vector<Action> passes;
  for (int span = 1; span < n; span *= 2) {
    passes.push_back(s.launch(program, "fft_pass", {{n / 2, signals}}, span,
                              span == 1 ? in : spare[0], spare[1]));
    std::swap(spare[0], spare[1]);
  }
  return {in_order(passes), expect(s, spare[0], 1e-3, [=](int i) {
            const int start = i / (2 * n) * 2 * n, frequency = i / 2 % n;
            return sum(0, n, [&](int t) {
              const auto term = std::complex<double>(in[start + 2 * t], in[start + 2 * t + 1]) *
                                std::polar(1.0, -2 * std::numbers::pi * frequency * t / n);
              return i % 2 == 0 ? term.real() : term.imag();
            });
          })};
}

}  // namespace

std::vector<Case> algebra_cases() {
  return {{"saxpy", saxpy},           {"gemm_naive", gemm_naive},
          {"gemm_tiled", gemm_tiled}, {"gemm_float4", gemm_float4},
          {"gemv_rows", gemv_rows},   {"dgemv_columns", dgemv_columns},
          {"transpose", transpose},   {"spmv_csr", spmv_csr},
          {"spmv_ell", spmv_ell},     {"fft", fft}};
}

}  // namespace plait::bench
