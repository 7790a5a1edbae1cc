__kernel void ycbcr(int width, int height, __global const uchar* rgb, __global uchar* out) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float3 pixel = convert_float3(vload3(y * width + x, rgb));
  float luma = 0.299f * pixel.x + 0.587f * pixel.y + 0.114f * pixel.z;
  float3 result = (float3)(luma, 128.0f + 0.564f * (pixel.z - luma),
                           128.0f + 0.713f * (pixel.x - luma));
  vstore3(convert_uchar3_sat_rte(result), y * width + x, out);
}
