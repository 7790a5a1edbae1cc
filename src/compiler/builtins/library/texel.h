// Moves texels between memory and their components. A texel is up to four words, in which each
// component is a field of bits; one of width zero is not stored. See TexelLayout
// (device/image.hpp).
#pragma once

#include "library.h"

// One access for the whole texel, in a type that shows neighbours to be a known distance apart.
HELPER uint4 load_texel(const global void* image, size_t row, uint x, uint bytes) {
  if (bytes == 1) return (uint4)(((const global uchar*)image + row)[x], 0, 0, 0);
  if (bytes == 2) return (uint4)(((const global ushort*)image + row)[x], 0, 0, 0);
  if (bytes == 4) return (uint4)(((const global uint*)image + row)[x], 0, 0, 0);
  if (bytes == 8) return (uint4)(((const global uint2*)image + row)[x], 0, 0);
  return ((const global uint4*)image + row)[x];
}

HELPER void store_texel(global void* image, size_t row, uint x, uint bytes, uint4 words) {
  if (bytes == 1) {
    ((global uchar*)image + row)[x] = words.x;
  } else if (bytes == 2) {
    ((global ushort*)image + row)[x] = words.x;
  } else if (bytes == 4) {
    ((global uint*)image + row)[x] = words.x;
  } else if (bytes == 8) {
    ((global uint2*)image + row)[x] = words.xy;
  } else {
    ((global uint4*)image + row)[x] = words;
  }
}

HELPER uint field(uint4 words, uint offset, uint width, bool is_signed) {
  const uint word = offset < 32 ? words.x : offset < 64 ? words.y : offset < 96 ? words.z : words.w;
  const uint at_top = word << (32 - offset % 32 - width);
  return is_signed ? (uint)((int)at_top >> (32 - width)) : at_top >> (32 - width);
}

HELPER uint all_ones(uint width) { return ~0u >> (32 - width); }

// The field must still be zero.
HELPER uint4 with_field(uint4 words, uint offset, uint width, uint value) {
  if (width == 0) return words;
  const uint bits = (value & all_ones(width)) << offset % 32;
  return BY_LANE(uint, 4, offset / 32 == lane ? words[lane] | bits : words[lane]);
}
