// One group prices one option, on a tree with a leaf for each work-item.
__kernel void binomial(float move, float up_weight, float down_weight, __global const float* spots,
                       __global float* calls, __local float* values) {
  int node = get_local_id(0);
  int steps = get_local_size(0) - 1;
  values[node] = fmax(spots[get_group_id(0)] * exp(move * (2 * node - steps)) - 1.0f, 0.0f);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int level = steps; level > 0; level--) {
    float value = 0.0f;
    if (node < level) value = up_weight * values[node + 1] + down_weight * values[node];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (node < level) values[node] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (node == 0) calls[get_group_id(0)] = values[0];
}
