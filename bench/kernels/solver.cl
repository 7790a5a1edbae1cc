// A five-point operator on a square grid. Outside the grid is zero.
__kernel void apply_operator(int side, float diagonal, __global const float* in,
                             __global float* out) {
  int i = get_global_id(0), x = i % side, y = i / side;
  float sum = diagonal * in[i];
  if (x > 0) sum -= in[i - 1];
  if (x < side - 1) sum -= in[i + 1];
  if (y > 0) sum -= in[i - side];
  if (y < side - 1) sum -= in[i + side];
  out[i] = sum;
}

__kernel void axpby(float a, __global const float* x, float b, __global float* y) {
  int i = get_global_id(0);
  y[i] = a * x[i] + b * y[i];
}

// The host adds up the groups' sums.
__kernel void dot_groups(__global const float* x, __global const float* y, __global float* sums,
                         __local float* scratch) {
  int lid = get_local_id(0), i = get_global_id(0);
  scratch[lid] = x[i] * y[i];
  for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < stride) scratch[lid] += scratch[lid + stride];
  }
  if (lid == 0) sums[get_group_id(0)] = scratch[0];
}
