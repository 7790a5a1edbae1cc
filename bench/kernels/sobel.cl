__kernel void sobel(int width, int height, __global const uchar* in, __global uchar* out) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  int i = y * width + x;
  uchar edge = 0;
  if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
    int gx = in[i - width + 1] + 2 * in[i + 1] + in[i + width + 1] -
             in[i - width - 1] - 2 * in[i - 1] - in[i + width - 1];
    int gy = in[i + width - 1] + 2 * in[i + width] + in[i + width + 1] -
             in[i - width - 1] - 2 * in[i - width] - in[i - width + 1];
    edge = convert_uchar_sat(0.25f * sqrt((float)(gx * gx + gy * gy)));
  }
  out[i] = edge;
}
