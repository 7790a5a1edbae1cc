// c = a * b for square, row-major matrices whose size is a multiple of the tile's. Each group
// computes one tile of c, from tiles of a and b that it brings into shared memory in turn.
#version 450

layout(constant_id = 0) const uint size = 16;
const uint tile = 16;
layout(local_size_x = tile, local_size_y = tile) in;

layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

shared float a_tile[tile][tile];
shared float b_tile[tile][tile];

void main() {
  const uint x = gl_LocalInvocationID.x, column = gl_GlobalInvocationID.x;
  const uint y = gl_LocalInvocationID.y, row = gl_GlobalInvocationID.y;
  float sum = 0;
  for (uint start = 0; start < size; start += tile) {
    a_tile[y][x] = a[row * size + start + x];
    b_tile[y][x] = b[(start + y) * size + column];
    barrier();
    for (uint k = 0; k < tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier();
  }
  c[row * size + column] = sum;
}
