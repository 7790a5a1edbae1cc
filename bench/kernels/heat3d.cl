#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define AT(x, y, z) in[((z) * n + (y)) * n + (x)]

// The faces are insulated.
__kernel void heat3d(int n, double rate, __global const double* in, __global double* out) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x >= n || y >= n || z >= n) return;
  double here = AT(x, y, z);
  double around = (x > 0 ? AT(x - 1, y, z) : here) + (x < n - 1 ? AT(x + 1, y, z) : here) +
                  (y > 0 ? AT(x, y - 1, z) : here) + (y < n - 1 ? AT(x, y + 1, z) : here) +
                  (z > 0 ? AT(x, y, z - 1) : here) + (z < n - 1 ? AT(x, y, z + 1) : here);
  out[(z * n + y) * n + x] = here + rate * (around - 6.0 * here);
}
