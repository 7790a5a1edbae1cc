// Converts between RGB and subsampled YUV images. A thread takes two by two pixels, and a group
// lies in one row of those. `color_matrix` maps the three channels and a 1 to the output's three.
#include "tensors.hpp"

// Where one channel of an image lies, in bytes.
struct Channel {
  Index start;
  Index pixel_stride;
  Index row_stride;
  bool is_subsampled;

  Index at(Index x, Index y, int right, int lower) const {
    return start + (is_subsampled ? x : 2 * x + right) * pixel_stride +
           (is_subsampled ? y : 2 * y + lower) * row_stride;
  }
};

enum Format { Rgb, Nv12, Nv21, Iyuv };

constexpr Channel locate(int format, int channel) {
  constexpr Index pixels = Arguments::width * Arguments::height;
  constexpr Index half_width = divide_up(Arguments::width, 2);
  constexpr Index quads = half_width * divide_up(Arguments::height, 2);
  if (format == Rgb) return {channel, 3, 3 * Arguments::width, false};
  if (channel == 0) return {0, 1, Arguments::width, false};
  if (format == Iyuv) return {pixels + (channel - 1) * quads, 1, half_width, true};
  return {pixels + (format == Nv12 ? channel - 1 : 2 - channel), 2, 2 * half_width, true};
}

inline uchar to_byte(float value) {
  return static_cast<int>(clamp(value + 0.5F, 0.0F, 255.0F));
}

void run(const Arguments& p) {
  constexpr Index half_width = divide_up(Arguments::width, 2);
  constexpr Index per_row = divide_up(half_width, threads);
  const Index y = quotient(group_id(), per_row);
  const Index x = modulo(group_id(), per_row) * threads + thread_id();
  if (x >= half_width) return;
  // At an odd edge the last pixel stands for its missing neighbour.
  const int has_right = p.width % 2 == 0 || 2 * x + 1 < p.width;
  const int has_lower = p.height % 2 == 0 || 2 * y + 1 < p.height;

  float in[4][3];
  UNROLLED(pixel, 4) UNROLLED(channel, 3) {
    in[pixel][channel] = p.input.start[locate(input_format, channel)
                                           .at(x, y, pixel & has_right, pixel / 2 & has_lower)];
  }
  UNROLLED(channel, 3) {
    const Channel to = locate(output_format, channel);
    const float* mix = &color_matrix[4 * channel];
    float sum = 0;
    UNROLLED(pixel, 4) {
      const float value =
          mix[0] * in[pixel][0] + (mix[1] * in[pixel][1] + (mix[2] * in[pixel][2] + mix[3]));
      sum += value;
      if (to.is_subsampled) continue;
      p.output.start[to.at(x, y, pixel & has_right, pixel / 2 & has_lower)] = to_byte(value);
    }
    if (to.is_subsampled) p.output.start[to.at(x, y, 0, 0)] = to_byte(sum / 4);
  }
}
