// Conway's game on a torus.
__kernel void life(int width, int height, __global const uchar* in, __global uchar* out) {
  int x = get_global_id(0), y = get_global_id(1);
  int neighbours = 0;
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      if (dx == 0 && dy == 0) continue;
      neighbours += in[(y + dy + height) % height * width + (x + dx + width) % width];
    }
  }
  out[y * width + x] = neighbours == 3 || (neighbours == 2 && in[y * width + x]);
}
