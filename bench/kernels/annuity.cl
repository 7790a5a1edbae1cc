#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// The monthly payment on a loan, and the months it takes when paying a tenth more.
__kernel void annuity(__global const double* rates, __global const double* months,
                      __global double2* out) {
  size_t i = get_global_id(0);
  double payment = rates[i] / (1.0 - pow(1.0 + rates[i], -months[i]));
  out[i] = (double2)(payment, -log(1.0 - rates[i] / (1.1 * payment)) / log(1.0 + rates[i]));
}
