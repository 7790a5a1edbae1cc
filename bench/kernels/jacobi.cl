__kernel void jacobi(int width, int height, __global const float* in, __global float* out) {
  int x = get_global_id(0), y = get_global_id(1);
  int i = y * width + x;
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
    out[i] = in[i];
  } else {
    out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
  }
}
