// Lays out each pixel's window as a column, so that a convolution becomes a matrix product.
__kernel void im2col(int count, int width, int height, int window, __global const float* in,
                     __global float* out) {
  int i = get_global_id(0);
  if (i >= count) return;
  int row = i / width / height;
  int channel = row / window / window;
  int x = i % width + row % window - window / 2;
  int y = i / width % height + row / window % window - window / 2;
  bool inside = x >= 0 && x < width && y >= 0 && y < height;
  out[i] = inside ? in[(channel * height + y) * width + x] : 0.0f;
}
