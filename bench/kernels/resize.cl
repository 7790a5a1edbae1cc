// Bilinear.
__kernel void resize(int in_width, int in_height, float scale, __global const float* in,
                     __global float* out) {
  int x = get_global_id(0), y = get_global_id(1);
  float u = x * scale, v = y * scale;
  int x0 = (int)u, y0 = (int)v;
  int x1 = min(x0 + 1, in_width - 1), y1 = min(y0 + 1, in_height - 1);
  float top = mix(in[y0 * in_width + x0], in[y0 * in_width + x1], u - x0);
  float bottom = mix(in[y1 * in_width + x0], in[y1 * in_width + x1], u - x0);
  out[y * get_global_size(0) + x] = mix(top, bottom, v - y0);
}
