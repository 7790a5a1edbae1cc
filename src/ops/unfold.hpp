// Windows that slide over images or volumes.
#pragma once

#include <array>

#include "ops/plan.hpp"

namespace plait::ops {

// Along one axis, element k of window w lies at w step + k dilation - padding.
struct Slide {
  int64_t step = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
};
using Slides = std::array<Slide, 3>;  // Depth, height, width.

// Copies each window to a row of its own, with `outside` for what lies beyond the input.
//   input   [batches, channels, depth, height, width]
//   windows [batches, windows in depth, height and width, channels, a window's depth, height,
//   width]
// The last four dimensions of `windows` have no gaps.
void unfold(Plan& plan, const Tensor& input, const Tensor& windows, const Slides& slides,
            float outside = 0);

// The sum of each window's products with each filter. The input is rounded to the filters' type.
//   filters [outputs, channels, depth, height, width]
//   result  [batches, outputs, windows in depth, height and width], likewise
void convolve(Plan& plan, const Tensor& input, const Tensor& filters, const Tensor& result,
              const Slides& slides);

}  // namespace plait::ops
