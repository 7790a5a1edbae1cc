#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// The matrix is stored column by column.
__kernel void dgemv_columns(int rows, int cols, __global const double* a, __global const double* x,
                            __global double* y) {
  int row = get_global_id(0);
  if (row < rows) {
    double sum = 0.0;
    for (int j = 0; j < cols; j++) sum += a[j * rows + row] * x[j];
    y[row] = sum;
  }
}
