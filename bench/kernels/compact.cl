// Keeps the values below a threshold, in any order.
__kernel void compact(uint threshold, __global const uint* in, __global uint* out,
                      __global uint* count) {
  uint value = in[get_global_id(0)];
  if (value < threshold) out[atomic_inc(count)] = value;
}
