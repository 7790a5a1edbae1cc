// A random picture, and room for one computed from it.
#pragma once

#include "cases/session.hpp"

namespace plait::bench {

template <typename T>
struct Image {
  Image(Session& s, int columns, int rows, double high, int channel_count = 1)
      : width(columns),
        height(rows),
        channels(channel_count),
        in(s.input<T>(width * height * channels, 0, high)),
        out(s.output<T>(in.size())) {}

  bool contains(int x, int y) const { return x >= 0 && y >= 0 && x < width && y < height; }
  bool is_interior(int x, int y) const { return contains(x - 1, y - 1) && contains(x + 1, y + 1); }

  // Clamps to the edge.
  double operator()(int x, int y, int channel = 0) const {
    const int pixel = std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1);
    return in[pixel * channels + channel];
  }

  double bilinear(double u, double v, int channel = 0) const {
    const int x = std::floor(u), y = std::floor(v);
    const auto along = [&](int row) {
      return std::lerp((*this)(x, row, channel), (*this)(x + 1, row, channel), u - x);
    };
    return std::lerp(along(y), along(y + 1), v - y);
  }

  // `expected(image, x, y, channel)` gives one element of the output.
  Action expect_pixels(Session& s, double tolerance, const auto& expected) const {
    return expect(s, out, tolerance, [*this, expected](int i) {
      return expected(*this, i / channels % width, i / channels / width, i % channels);
    });
  }

  int width, height, channels;
  Array<T> in, out;
};

// The sum of `term(dx, dy)` over a square.
double sum_around(int radius, auto term) {
  return sum(-radius, radius + 1, [&](int dy) {
    return sum(-radius, radius + 1, [&](int dx) { return term(dx, dy); });
  });
}

}  // namespace plait::bench
