__kernel void reduce(int count, __global const float* in, __global float* sums,
                     __local float* scratch) {
  int lid = get_local_id(0), i = get_global_id(0);
  scratch[lid] = i < count ? in[i] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = get_local_size(0) / 2; stride > 0; stride >>= 1) {
    if (lid < stride) scratch[lid] += scratch[lid + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lid == 0) sums[get_group_id(0)] = scratch[0];
}
