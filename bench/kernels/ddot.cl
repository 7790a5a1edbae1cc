#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void ddot(uint count, __global const double* x, __global const double* y,
                   __global double* sums, __local double* scratch) {
  uint lid = get_local_id(0);
  double sum = 0.0;
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) sum += x[i] * y[i];
  scratch[lid] = sum;
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < stride) scratch[lid] += scratch[lid + stride];
  }
  if (lid == 0) sums[get_group_id(0)] = scratch[0];
}
