__constant float weights[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

__kernel void blur_rgba(int width, int height, __global const uchar4* in, __global uchar4* out) {
  int x = get_global_id(0), y = get_global_id(1);
  float4 sum = 0.0f;
  for (int j = -2; j <= 2; j++) {
    for (int i = -2; i <= 2; i++) {
      uchar4 pixel = in[clamp(y + j, 0, height - 1) * width + clamp(x + i, 0, width - 1)];
      sum += weights[j + 2] * weights[i + 2] * convert_float4(pixel);
    }
  }
  out[y * width + x] = convert_uchar4_sat_rte(sum);
}
