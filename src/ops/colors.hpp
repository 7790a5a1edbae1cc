#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// An image of bytes with no padding. YUV has one U and one V for each two by two pixels, counting
// an odd last row or column as two.
struct ColorImage {
  enum class Format { Rgb, Nv12, Nv21, Iyuv };
  enum class Space { Bt601, Bt709 };

  int64_t width = 0;
  int64_t height = 0;
  Format format = Format::Rgb;
  // These two say what YUV values mean. RGB always has the full range.
  Space space = Space::Bt709;
  bool has_full_range = true;
  unsigned buffer = 0;

  int64_t bytes() const;
};

// Rounds to nearest. Chroma is repeated when it is read, and averaged when it is written.
void convert_colors(Plan& plan, const ColorImage& input, const ColorImage& output);

}  // namespace plait::ops
