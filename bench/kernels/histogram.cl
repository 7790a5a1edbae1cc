#define BINS 256

__kernel void histogram(int count, __global const uchar* data, __global uint* bins) {
  __local uint own[BINS];
  for (int b = get_local_id(0); b < BINS; b += get_local_size(0)) own[b] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) atomic_inc(&own[data[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int b = get_local_id(0); b < BINS; b += get_local_size(0)) atomic_add(&bins[b], own[b]);
}
