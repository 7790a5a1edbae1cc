// Stencils and image filters.

#include "cases/cases.hpp"
#include "cases/image.hpp"

namespace plait::bench {
namespace {

Workload jacobi(Session& s) {
  const Image<float> m(s, s.size(200, 1000, 5000, 6000), s.size(160, 1000, 4000, 5000), 1);
  return {s.launch("jacobi", {{m.width, m.height}}, m.width, m.height, m.in, m.out),
          m.expect_pixels(s, 1e-6, [](const auto& at, int x, int y, int) {
            if (!at.is_interior(x, y)) return at(x, y);
            return (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1)) / 4;
          })};
}

Workload heat3d(Session& s) {
  const int n = s.size(24, 90, 220, 250);
  const auto in = s.input<double>(n * n * n);
  const auto out = s.output<double>(in.size());
  return {s.launch("heat3d", {{n, n, n}, {32, 4, 2}}, n, 0.1, in, out),
          expect(s, out, 1e-13, [=](int i) {
            double flow = 0;
            for (const int step : {1, n, n * n}) {
              if (i / step % n > 0) flow += in[i - step] - in[i];
              if (i / step % n < n - 1) flow += in[i + step] - in[i];
            }
            return in[i] + 0.1 * flow;
          })};
}

Workload life(Session& s) {
  const Image<uint8_t> m(s, s.size(128, 1024, 8192, 8192), s.size(64, 768, 4096, 4096), 1);
  return {s.launch("life", {{m.width, m.height}, {16, 16}, Groups::Dividing}, m.width, m.height,
                   m.in, m.out),
          m.expect_pixels(s, 0, [](const auto& at, int x, int y, int) {
            const double alive = sum_around(1, [&](int dx, int dy) {
              return at((x + dx + at.width) % at.width, (y + dy + at.height) % at.height);
            });
            return alive == 3 || (alive == 4 && at(x, y) == 1) ? 1 : 0;
          })};
}

Workload convolve(Session& s) {
  constexpr int radius = 3, side = 2 * radius + 1, tile = 16 + 2 * radius;
  const Image<float> m(s, s.size(64, 900, 4000, 5000), s.size(48, 600, 3000, 4000), 1);
  const auto weights = s.input<float>(side * side);
  return {s.launch("convolve", {{m.width, m.height}, {16, 16}, Groups::Fixed}, m.width, m.height,
                   radius, weights, m.in, m.out, cl::Local(sizeof(float) * tile * tile)),
          m.expect_pixels(s, 1e-5, [=](const auto& at, int x, int y, int) {
            return sum_around(radius, [&](int dx, int dy) {
              const float weight = weights[(dy + radius) * side + dx + radius];
              return at.contains(x + dx, y + dy) ? weight * at(x + dx, y + dy) : 0;
            });
          })};
}

Workload sobel(Session& s) {
  const Image<uint8_t> m(s, s.size(192, 1920, 7680, 7680), s.size(108, 1080, 4320, 4320), 255);
  return {s.launch("sobel", {{m.width, m.height}, {16, 16}}, m.width, m.height, m.in, m.out),
          m.expect_pixels(s, 1.01, [](const auto& at, int x, int y, int) {
            const auto slope = [&](bool across) {
              return sum_around(1, [&](int dx, int dy) {
                return (across ? dx * (2 - dy * dy) : dy * (2 - dx * dx)) * at(x + dx, y + dy);
              });
            };
            return at.is_interior(x, y) ? std::min(std::hypot(slope(true), slope(false)) / 4, 255.0)
                                        : 0;
          })};
}

Workload blur_rgba(Session& s) {
  const Image<uint8_t> m(s, s.size(48, 640, 3840, 3840), s.size(32, 480, 2160, 2160), 255, 4);
  return {s.launch("blur_rgba", {{m.width, m.height}}, m.width, m.height, m.in, m.out),
          m.expect_pixels(s, 0.51, [](const auto& at, int x, int y, int channel) {
            return sum_around(2, [&](int dx, int dy) {
              constexpr std::array weights{1, 4, 6, 4, 1};
              return weights[dx + 2] * weights[dy + 2] * at(x + dx, y + dy, channel) / 256;
            });
          })};
}

Workload median(Session& s) {
  const Image<uint8_t> m(s, s.size(96, 800, 7680, 7680), s.size(64, 600, 4320, 4320), 255);
  return {s.launch("median", {{m.width, m.height}}, m.width, m.height, m.in, m.out),
          m.expect_pixels(s, 0, [](const auto& at, int x, int y, int) {
            std::array<double, 9> window;
            for (int k = 0; k < 9; ++k) window[k] = at(x + k % 3 - 1, y + k / 3 - 1);
            std::ranges::sort(window);
            return window[4];
          })};
}

Workload bilateral(Session& s) {
  const Image<float> m(s, s.size(32, 400, 1600, 3840), s.size(24, 296, 1200, 2160), 1);
  return {s.launch("bilateral", {{m.width, m.height}, {8, 8}, Groups::Dividing}, m.width, m.height,
                   3, 0.125F, 8.0F, m.in, m.out),
          m.expect_pixels(s, 1e-5, [](const auto& at, int x, int y, int) {
            const auto weight = [&](int dx, int dy) {
              const double step = at(x + dx, y + dy) - at(x, y);
              if (!at.contains(x + dx, y + dy)) return 0.0;
              return std::exp(-0.125 * (dx * dx + dy * dy) - 8 * step * step);
            };
            const auto term = [&](int dx, int dy) { return weight(dx, dy) * at(x + dx, y + dy); };
            return sum_around(3, term) / sum_around(3, weight);
          })};
}

Workload grayscale(Session& s) {
  const int pixels = s.size(256 * 144, 1920 * 1080, 7680 * 4320, 7680 * 4320);
  const auto rgb = s.input<uint8_t>(3 * pixels, 0, 255);
  const auto gray = s.output<uint8_t>(pixels);
  return {s.launch("grayscale", {{pixels}}, rgb, gray), expect(s, gray, 0.51, [=](int i) {
            return 0.299 * rgb[3 * i] + 0.587 * rgb[3 * i + 1] + 0.114 * rgb[3 * i + 2];
          })};
}

Workload resize(Session& s) {
  constexpr float scale = 0.625F;
  const int width = s.size(160, 1280, 7680, 7680), height = s.size(96, 720, 4320, 4320);
  const Image<float> at(s, (width * 5 + 7) / 8, (height * 5 + 7) / 8, 1);
  const auto out = s.output<float>(width * height);
  return {s.launch("resize", {{width, height}}, at.width, at.height, scale, at.in, out),
          expect(s, out, 1e-5, [=](int i) {
            const int column = i % width, row = i / width;
            return at.bilinear(column * scale, row * scale);
          })};
}

Workload mandelbrot(Session& s) {
  constexpr int limit = 200;
  const int n = s.size(48, 512, 2048, 4096);
  const float step = 2.5F / n;
  const auto counts = s.output<int>(n * n);
  const auto escape = [=](int i) {
    const int x = i % n, y = i / n;
    const double cr = -2 + x * step, ci = -1.25 + y * step;
    int count = 0;
    for (double zr = 0, zi = 0; count < limit && zr * zr + zi * zi <= 4; ++count) {
      zi = 2 * std::exchange(zr, zr * zr - zi * zi + cr) * zi + ci;
    }
    return count;
  };
  // Near the set's boundary, rounding decides the count.
  const auto check = [=, &s] {
    s.read(counts);
    const int stride = n * n / 4000 | 1;
    const double wrong =
        sum(0, n * n / stride, [&](int k) { return counts[k * stride] != escape(k * stride); });
    require(wrong <= 40, "{} of about 4000 counts are wrong.", wrong);
  };
  return {s.launch("mandelbrot", {{n, n}}, -2.0F, -1.25F, step, limit, counts), check};
}

}  // namespace

std::vector<Case> grid_cases() {
  return {{"jacobi", jacobi},     {"heat3d", heat3d},        {"life", life},
          {"convolve", convolve}, {"sobel", sobel},          {"blur_rgba", blur_rgba},
          {"median", median},     {"bilateral", bilateral},  {"grayscale", grayscale},
          {"resize", resize},     {"mandelbrot", mandelbrot}};
}

}  // namespace plait::bench
