// Each work-item computes a 4x4 block.
__kernel void gemm_float4(int n, __global const float4* a, __global const float4* b,
                          __global float4* c) {
  int col = get_global_id(0);
  int row = get_global_id(1) * 4;
  int pitch = n / 4;

  float4 sum[4] = {0};
  for (int k = 0; k < pitch; k++) {
    float4 b0 = b[(4 * k + 0) * pitch + col];
    float4 b1 = b[(4 * k + 1) * pitch + col];
    float4 b2 = b[(4 * k + 2) * pitch + col];
    float4 b3 = b[(4 * k + 3) * pitch + col];
    for (int i = 0; i < 4; i++) {
      float4 v = a[(row + i) * pitch + k];
      sum[i] += v.x * b0 + v.y * b1 + v.z * b2 + v.w * b3;
    }
  }
  for (int i = 0; i < 4; i++) c[(row + i) * pitch + col] = sum[i];
}
