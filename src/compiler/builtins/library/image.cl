// Storage images. The shape is an ImageShape (device/shader.hpp), and a texel is four words.
#include "library.h"

enum { FLOAT32, INT32, UINT32, INT16, UINT16, INT8, UINT8 };

#define WIDTH shape.x
#define HEIGHT shape.y
#define CHANNELS shape.z
#define TYPE shape.w

HELPER bool is_inside(uint4 shape, uint x, uint y) { return (x < WIDTH) & (y < HEIGHT); }

// The format is the same for all work-items, so these branches are cheap. Each count of channels
// has its own code, in which neighbours are a known distance apart.
#define READ(T, one)                                            \
  {                                                             \
    const global T* const data = image;                         \
    const global T* const row = data + (size_t)y * WIDTH * CHANNELS; \
    if (CHANNELS == 1) return (uint4)(row[x], 0, 0, one);       \
    if (CHANNELS == 2) {                                        \
      const T##2 texel = ((const global T##2*)row)[x];          \
      return (uint4)(texel.x, texel.y, 0, one);                 \
    }                                                           \
    const T##4 texel = ((const global T##4*)row)[x];            \
    return (uint4)(texel.x, texel.y, texel.z, texel.w);         \
  }

BUILTIN uint4 __read_texel(uint4 shape, uint x, uint y, global void* image) {
  if (!is_inside(shape, x, y)) return 0;
  if (TYPE <= UINT32) READ(uint, TYPE == FLOAT32 ? as_uint(1.0f) : 1)
  if (TYPE == INT16) READ(short, 1)
  if (TYPE == UINT16) READ(ushort, 1)
  if (TYPE == INT8) READ(char, 1)
  READ(uchar, 1)
}

#define WRITE(T)                                               \
  {                                                            \
    global T* const row = (global T*)image + (size_t)y * WIDTH * CHANNELS; \
    if (CHANNELS == 1) {                                       \
      row[x] = r;                                              \
    } else if (CHANNELS == 2) {                                \
      ((global T##2*)row)[x] = (T##2)(r, g);                   \
    } else {                                                   \
      ((global T##4*)row)[x] = (T##4)(r, g, b, a);             \
    }                                                          \
    return;                                                    \
  }

BUILTIN void __write_texel(uint4 shape, uint x, uint y, global void* image, uint r, uint g, uint b,
                           uint a) {
  if (!is_inside(shape, x, y)) return;
  if (TYPE <= UINT32) WRITE(uint)
  if (TYPE <= UINT16) WRITE(ushort)
  WRITE(uchar)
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
