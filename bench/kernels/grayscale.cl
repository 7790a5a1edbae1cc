__kernel void grayscale(__global const uchar* rgb, __global uchar* gray) {
  size_t i = get_global_id(0);
  float3 pixel = convert_float3(vload3(i, rgb));
  gray[i] = (uchar)(dot(pixel, (float3)(0.299f, 0.587f, 0.114f)) + 0.5f);
}
