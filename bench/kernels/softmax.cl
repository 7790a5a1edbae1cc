#define GROUP 128

// One group for each row.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void softmax(int cols, __global const float* in, __global float* out) {
  __local float scratch[GROUP];
  int lid = get_local_id(0);
  in += get_group_id(0) * cols;
  out += get_group_id(0) * cols;

  float largest = -INFINITY;
  for (int j = lid; j < cols; j += GROUP) largest = fmax(largest, in[j]);
  scratch[lid] = largest;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = GROUP / 2; stride > 0; stride /= 2) {
    if (lid < stride) scratch[lid] = fmax(scratch[lid], scratch[lid + stride]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  largest = scratch[0];
  barrier(CLK_LOCAL_MEM_FENCE);

  float sum = 0.0f;
  for (int j = lid; j < cols; j += GROUP) sum += out[j] = exp(in[j] - largest);
  scratch[lid] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = GROUP / 2; stride > 0; stride /= 2) {
    if (lid < stride) scratch[lid] += scratch[lid + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int j = lid; j < cols; j += GROUP) out[j] /= scratch[0];
}
