// The images of kernels. passes/lower_images.cpp turns OpenCL's functions into calls of these, with
// constants for the format and the sampler, so that only one path through each remains.
//
// Every image has three axes here. The first `axes` are filtered, and the next counts layers. A
// colour is four words, which are floats unless the format is of integers.
#include "texel.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT ON

enum { UNSIGNED, SIGNED, FLOAT, UNORM, SNORM, SRGB };

#define IMAGE_PARAMETERS                                                                       \
  global void *data, int width, int height, int depth, uint row_pitch, uint slice_pitch,       \
      uint bytes, uint meaning, uint4 offsets, uint4 widths
#define IMAGE data, width, height, depth, row_pitch, slice_pitch, bytes, meaning, offsets, widths
#define ROW(y, z) ((size_t)(uint)(z) * slice_pitch + (size_t)(uint)(y) * row_pitch)

#define ADDRESSING(sampler) ((sampler) & 0xe)
#define ALPHA 3

// NaN becomes `least`.
HELPER float confine(float x, float least, float most) {
  x = x > least ? x : least;
  return x < most ? x : most;
}

HELPER int between(int x, int least, int most) {
  return __builtin_elementwise_min(__builtin_elementwise_max(x, least), most);
}

HELPER float from_srgb(float c) {
  return c <= 0.04045f ? c * (1 / 12.92f) : powr((c + 0.055f) * (1 / 1.055f), 2.4f);
}

HELPER float to_srgb(float c) {
  return c < 0.0031308f ? 12.92f * c : 1.055f * powr(c, 1 / 2.4f) - 0.055f;
}

// With each width's reciprocal, the greatest value gives exactly one.
HELPER uint decode(uint4 words, uint offset, uint width, uint meaning, int component) {
  if (width == 0) return component != ALPHA ? 0 : meaning <= SIGNED ? 1 : as_uint(1.0f);
  const int bits = field(words, offset, width, (meaning == SIGNED) | (meaning == SNORM));
  if (meaning <= SIGNED) return bits;
  if (meaning == FLOAT) return width == 32 ? bits : as_uint((float)as_half((ushort)bits));
  const float value = bits * (1.0f / (int)all_ones(width - (meaning == SNORM)));
  if (meaning == SNORM) return as_uint(value > -1 ? value : -1);
  return as_uint(meaning == SRGB && component != ALPHA ? from_srgb(value) : value);
}

HELPER uint encode(uint word, uint width, uint meaning, int component) {
  const int most_signed = all_ones(width - 1);
  if (meaning == UNSIGNED) return __builtin_elementwise_min(word, all_ones(width));
  if (meaning == SIGNED) return between((int)word, ~most_signed, most_signed);
  float value = as_float(word);
  if (meaning == FLOAT) return width == 32 ? word : as_ushort((half)value);
  if (meaning == SNORM) {
    value = confine(value == value ? value * most_signed : 0, ~most_signed, most_signed);
    return (int)__builtin_elementwise_rint(value);
  }
  value = confine(value, 0, 1);
  if (meaning == SRGB && component != ALPHA) value = to_srgb(value);
  return (int)__builtin_elementwise_rint(value * (int)all_ones(width));
}

// No coordinate reads outside the image. The border's colour is that of a texel of zeros.
uint4 __read_image(IMAGE_PARAMETERS, uint axes, uint sampler, int x, int y, int z) {
  const int i = between(x, 0, width - 1);
  const int j = between(y, 0, height - 1);
  const int k = between(z, 0, depth - 1);
  uint4 words = load_texel(data, ROW(j, k), i, bytes);
  if (ADDRESSING(sampler) == CLK_ADDRESS_CLAMP) {
    const bool is_inside = (i == x) & ((axes < 2) | (j == y)) & ((axes < 3) | (k == z));
    words = BY_LANE(uint, 4, is_inside ? words[lane] : 0);
  }
  return BY_LANE(uint, 4, decode(words, offsets[lane], widths[lane], meaning, lane));
}

// The texels along one axis that a coordinate selects. Only a linear filter uses the second.
typedef struct {
  int first;
  int second;
  float weight;  // Of the second.
} Taps;

HELPER Taps find_taps(float s, int size, uint sampler, bool is_linear, bool is_layer) {
  if (is_layer) return (Taps){confine(__builtin_elementwise_rint(s), 0, size)};
  // The modes that repeat are defined only for normalized coordinates.
  const bool is_normalized = (sampler & CLK_NORMALIZED_COORDS_TRUE) != 0;
  const bool repeats = is_normalized && ADDRESSING(sampler) == CLK_ADDRESS_REPEAT;
  if (repeats) s -= __builtin_elementwise_floor(s);
  if (is_normalized && ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) {
    s = __builtin_fabsf(s - 2 * __builtin_elementwise_rint(0.5f * s));
  }
  if (is_normalized) s *= size;
  if (is_linear) s -= 0.5f;
  const float whole = __builtin_elementwise_floor(s);
  const int first = confine(whole, -2, 0x1p30f);
  if (!repeats) return (Taps){first, first + 1, s - whole};
  return (Taps){first < 0 ? size - 1 : first < size ? first : 0, first + 1 < size ? first + 1 : 0,
                s - whole};
}

HELPER uint4 blend(uint4 a, uint4 b, float weight) {
  return BY_LANE(uint, 4, as_uint(weight * as_float(b[lane]) + (1 - weight) * as_float(a[lane])));
}

#define TEXEL(i, j, k) __read_image(IMAGE, axes, sampler, x.i, y.j, z.k)
#define LINE(j, k) blend(TEXEL(first, j, k), TEXEL(second, j, k), x.weight)

uint4 __sample_image(IMAGE_PARAMETERS, uint axes, uint sampler, float s, float t, float r) {
  const bool is_linear = (sampler & CLK_FILTER_LINEAR) != 0 && meaning > SIGNED;
  const Taps x = find_taps(s, width, sampler, is_linear, false);
  const Taps y = find_taps(t, height, sampler, is_linear, axes < 2);
  const Taps z = find_taps(r, depth, sampler, is_linear, axes < 3);
  if (!is_linear) return TEXEL(first, first, first);
  const uint4 line = LINE(first, first);
  if (axes == 1) return line;
  const uint4 plane = blend(line, LINE(second, first), y.weight);
  if (axes == 2) return plane;
  return blend(plane, blend(LINE(first, second), LINE(second, second), y.weight), z.weight);
}

// A write outside the image is dropped. Where components share a field, red is the one stored.
void __write_image(IMAGE_PARAMETERS, int x, int y, int z, uint4 color) {
  if (((uint)x >= (uint)width) | ((uint)y >= (uint)height) | ((uint)z >= (uint)depth)) return;
  uint4 words = 0;
  FOR_LANES(4) {
    if (widths[lane] == 0 || (lane != 0 && widths.x != 0 && offsets[lane] == offsets.x)) continue;
    words = with_field(words, offsets[lane], widths[lane],
                       encode(color[lane], widths[lane], meaning, lane));
  }
  store_texel(data, ROW(y, z), x, bytes, words);
}

// Intel's block accesses: a word of raw bytes for each work-item of a sub-group, from byte `x` on.

uint __read_image_block(IMAGE_PARAMETERS, int x, int y) {
  const global uchar* row = (const global uchar*)data + ROW(between(y, 0, height - 1), 0) * bytes;
  const int length = width * bytes;
  const int start = between(x + 4 * get_sub_group_local_id(), 0, max(length - 4, 0));
  return as_uint(BY_LANE(uchar, 4, row[min(start + lane, length - 1)]));
}

void __write_image_block(IMAGE_PARAMETERS, int x, int y, uint word) {
  global uchar* row = (global uchar*)data + ROW(y, 0) * bytes;
  const uint start = x + 4 * get_sub_group_local_id();
  FOR_LANES(4) {
    if ((uint)y < height && start + lane < width * bytes) row[start + lane] = word >> 8 * lane;
  }
}
