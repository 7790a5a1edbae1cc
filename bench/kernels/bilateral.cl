__kernel void bilateral(int width, int height, int radius, float space_falloff, float range_falloff,
                        __global const float* in, __global float* out) {
  int x = get_global_id(0), y = get_global_id(1);
  float centre = in[y * width + x];
  float sum = 0.0f, total = 0.0f;
  for (int j = -radius; j <= radius; j++) {
    for (int i = -radius; i <= radius; i++) {
      if (x + i < 0 || x + i >= width || y + j < 0 || y + j >= height) continue;
      float value = in[(y + j) * width + x + i];
      float step = value - centre;
      float weight = exp(-space_falloff * (i * i + j * j) - range_falloff * step * step);
      sum += weight * value;
      total += weight;
    }
  }
  out[y * width + x] = sum / total;
}
