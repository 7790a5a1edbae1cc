// A folded batch normalization and a clipped rectifier. The second dimension counts channels.
__kernel void half_scale(__global const float* scales, __global const float* shifts,
                         __global const half* in, __global half* out) {
  int channel = get_global_id(1);
  size_t i = channel * get_global_size(0) + get_global_id(0);
  vstore_half(clamp(vload_half(i, in) * scales[channel] + shifts[channel], 0.0f, 6.0f), i, out);
}
