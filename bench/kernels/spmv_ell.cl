// Short rows are padded with the column -1.
__kernel void spmv_ell(int rows, int width, __global const int* columns,
                       __global const float* values, __global const float* x, __global float* y) {
  int row = get_global_id(0);
  float sum = 0.0f;
  for (int k = 0; k < width; k++) {
    int column = columns[k * rows + row];
    if (column >= 0) sum += values[k * rows + row] * x[column];
  }
  y[row] = sum;
}
