__kernel void gemv_rows(int rows, int cols, __global const float* a, __global const float* x,
                        __global float* y) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0.0f;
  for (int j = 0; j < cols; j++) sum += a[row * cols + j] * x[j];
  y[row] = sum;
}
