// Shaders' storage images. The shape is an ImageShape (device/shader.hpp), and a texel is four words.
#include "texel.h"

enum { FLOAT32, INT32, UINT32, INT16, UINT16, INT8, UINT8 };

#define WIDTH shape.x
#define HEIGHT shape.y
#define CHANNELS shape.z
#define TYPE shape.w

HELPER bool is_inside(uint4 shape, uint x, uint y) { return (x < WIDTH) & (y < HEIGHT); }

// The format is the same for all work-items, so the branches on it are cheap.
HELPER uint channel_bits(uint4 shape) { return TYPE <= UINT32 ? 32 : TYPE <= UINT16 ? 16 : 8; }

BUILTIN uint4 __read_texel(uint4 shape, uint x, uint y, global void* image) {
  if (!is_inside(shape, x, y)) return 0;
  const uint bits = channel_bits(shape);
  const uint4 words = load_texel(image, (size_t)y * WIDTH, x, CHANNELS * bits / 8);
  const bool is_signed = (TYPE == INT16) | (TYPE == INT8);
  const uint4 texel = BY_LANE(uint, 4, field(words, lane * bits, bits, is_signed));
  return (uint4)(texel.xyz, CHANNELS == 4 ? texel.w : TYPE == FLOAT32 ? as_uint(1.0f) : 1);
}

BUILTIN void __write_texel(uint4 shape, uint x, uint y, global void* image, uint r, uint g, uint b,
                           uint a) {
  if (!is_inside(shape, x, y)) return;
  const uint bits = channel_bits(shape);
  const uint4 texel = (uint4)(r, g, b, a);
  uint4 words = 0;
  FOR_LANES(4) words = with_field(words, lane * bits, bits, texel[lane]);
  store_texel(image, (size_t)y * WIDTH, x, CHANNELS * bits / 8, words);
}

// To a shader that expects floats, an image of narrow integers is empty. That leaves one type.
BUILTIN uint4 __as_float_image(uint4 shape) {
  return (uint4)(TYPE <= UINT32 ? WIDTH : 0, HEIGHT, CHANNELS, FLOAT32);
}

// For atomics, which need one channel of 32 bits. Any other image is empty to them.
BUILTIN ulong __atomic_image_bytes(uint4 shape) {
  return CHANNELS == 1 && TYPE <= UINT32 ? (ulong)WIDTH * HEIGHT * sizeof(uint) : 0;
}

BUILTIN ulong __texel_index(uint4 shape, uint x, uint y) {
  return is_inside(shape, x, y) ? (ulong)y * WIDTH + x : ULONG_MAX;
}
