__kernel void gelu(int count, __global const float* in, __global float* out) {
  int i = get_global_id(0);
  if (i < count) out[i] = 0.5f * in[i] * (1.0f + erf(in[i] * M_SQRT1_2_F));
}
