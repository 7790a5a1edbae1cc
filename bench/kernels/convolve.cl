// A square filter over a tile and its halo in local memory. Outside the image is zero.
__kernel void convolve(int width, int height, int radius, __constant float* weights,
                       __global const float* in, __global float* out, __local float* tile) {
  int lx = get_local_id(0), ly = get_local_id(1);
  int tile_width = get_local_size(0) + 2 * radius;
  int tile_height = get_local_size(1) + 2 * radius;
  int left = get_group_id(0) * get_local_size(0) - radius;
  int top = get_group_id(1) * get_local_size(1) - radius;

  for (int ty = ly; ty < tile_height; ty += get_local_size(1)) {
    for (int tx = lx; tx < tile_width; tx += get_local_size(0)) {
      int x = left + tx, y = top + ty;
      bool inside = x >= 0 && x < width && y >= 0 && y < height;
      tile[ty * tile_width + tx] = inside ? in[y * width + x] : 0.0f;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  int side = 2 * radius + 1;
  float sum = 0.0f;
  for (int j = 0; j < side; j++) {
    for (int i = 0; i < side; i++) sum += weights[j * side + i] * tile[(ly + j) * tile_width + lx + i];
  }
  out[y * width + x] = sum;
}
