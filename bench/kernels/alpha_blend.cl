__kernel void alpha_blend(__global const uchar4* top, __global const uchar4* bottom,
                          __global uchar4* out) {
  int i = get_global_id(0);
  uint4 front = convert_uint4(top[i]);
  uint alpha = front.w;
  front.w = 255;
  out[i] = convert_uchar4((front * alpha + convert_uint4(bottom[i]) * (255 - alpha) + 127) / 255);
}
