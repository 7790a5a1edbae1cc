// Exponentials, and the functions made of them.
#include "math_double.h"

UNARY(float, exp) { return exp2_of_product(limit(x, -110.0f, 90.0f), M_LOG2E_F, LOG2E_LOW_F); }

UNARY(float, exp10) { return exp2_of_product(limit(x, -48.0f, 40.0f), LOG2_10_F, LOG2_10_LOW_F); }

UNARY(float, exp2) {
  if (ON_NVPTX) return nvptx_exp2(x);
  x = limit(x, -160.0f, 130.0f);
  const float rounded = x + SCALE_ROUNDER;
  return scale(exp2_reduced(x - (rounded - SCALE_ROUNDER)), rounded);
}

UNARY(float, expm1) {
  const float limited = limit(x, -20.0f, 89.0f);
  const float rounded = fma(limited, M_LOG2E_F, ROUNDER + 126);
  const float n = rounded - (ROUNDER + 126);
  const float r = fma(n, 0x1.05c61p-29f, fma(n, -M_LN2_F, limited));
  const float reduced = fma(
      r * r,
      POLYNOMIAL(r, 0.49999997f, 0.166665465f, 0.0416674353f, 0.00836627744f, 0.00138707261f), r);
  const float half_power = as_float(as_uint(rounded) << 23);
  return pick(n == 0, copysign(reduced, x), 2 * fma(half_power, reduced, half_power - 0.5f));
}

// e^x / 2 for x >= 0, which is finite a little further than e^x.
HELPER float half_of_exp(float x) {
  x = pick(x > 90, 90.0f, x);
  const float rounded = fma(x, M_LOG2E_F, SCALE_ROUNDER - 1);
  const float r = fma(x, LOG2E_LOW_F, fma(x, M_LOG2E_F, (SCALE_ROUNDER - 1) - rounded));
  return scale(exp2_reduced(r), rounded);
}

UNARY(float, cosh) {
  const float rising = half_of_exp(fabs(x));
  return rising + 0.25f / rising;
}

UNARY(float, sinh) {
  const float a = fabs(x), z = x * x;
  const float small = fma(a * z, POLYNOMIAL(z, 0.166667178f, 0.00833022315f, 0.000203766336f), a);
  const float rising = half_of_exp(a);
  return copysign(pick(a < 1, small, rising - 0.25f / rising), x);
}

UNARY(float, tanh) {
  const float a = fabs(x), z = x * x;
  const float small = fma(
      a * z,
      POLYNOMIAL(z, -0.333332837f, 0.133314848f, -0.0537429899f, 0.0206490103f, -0.00571535481f),
      a);
  const float sum = quick_exp2(a * (2 * M_LOG2E_F)) + 1;
  const float large = ON_NVPTX ? fma(nvptx_reciprocal_ftz(sum), -2.0f, 1.0f) : 1 - 2 / sum;
  return copysign(pick(a < 0.625f, small, large), x);
}

UNARY(float, erf) {
  const float a = fabs(x);
  const float small = a * POLYNOMIAL(x * x, 1.12837911f, -0.376122385f, 0.112794094f,
                                     -0.0266878419f, 0.00488866819f, -0.000550806522f);
  const float log2_erfc = POLYNOMIAL(pick(a > 4, 4.0f, a), -0.00377865904f, -1.6123867f,
                                     -0.943868816f, -0.128110975f, 0.0213978533f, -0.00166952144f);
  return copysign(pick(a < 1, small, 1 - quick_exp2(log2_erfc)), x);
}

// erfc(a) = exp(-a^2) t P(t), with t = 2 / (2 + a).
UNARY(float, erfc) {
  const float a = pick(fabs(x) > 10.2f, 10.2f, fabs(x));
  const float t = 2 / (2 + a);
  const float factor =
      t * POLYNOMIAL(t - 0.5f, 0.510791361f, 0.68716085f, 0.558942735f, 0.145747095f, -0.172015563f,
                     -0.10301438f, 0.0973136127f, 0.0467887186f, -0.0675582737f, 0.0113304229f);
  const float square = a * a;
  const float lost = fma(a, a, -square);
  const float tail = fma(-lost, factor, factor) * exp2_of_product(-square, M_LOG2E_F, LOG2E_LOW_F);
  return pick(x < 0, 2 - tail, pick(x == 0, 1.0f, tail));
}

UNARY(double, exp) { return exp2_of_product(limit(x, -750.0, 710.0), M_LOG2E, LOG2E_LOW); }

UNARY(double, exp2) { return exp2_of_product(limit(x, -1080.0, 1025.0), 1.0, 0.0); }

UNARY(double, exp10) {
  return exp2_of_product(limit(x, -326.0, 309.0), 0x1.a934f0979a371p+1, 0x1.7f2495fb7fa6dp-53);
}

UNARY(double, tanh) {
  const double a = fabs(x), z = x * x;
  const double series =
      POLYNOMIAL(z, -0.3333333333333333, 0.13333333333332714, -0.053968253967434016,
                 0.021869488493666944, -0.008863234397814355, 0.003592110378689024,
                 -0.001455661830100716, 0.0005889360520074057, -0.0002346347410887237,
                 8.511313685577672e-05, -2.060276537636634e-05);
  const double growth = exp2_of_product(pick(a > 20, 20.0, a), 2 * M_LOG2E, 2 * LOG2E_LOW);
  return copysign(pick(a < 0.55, fma(a * z, series, a), 1 - 2 / (growth + 1)), x);
}

// From 1 on, by way of erfc as above.
UNARY(double, erf) {
  const double a = pick(fabs(x) > 6, 6.0, fabs(x)), z = a * a;
  const double small =
      a * POLYNOMIAL(z, 1.1283791670955126, -0.37612638903183543, 0.11283791670945006,
                     -0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692,
                     0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06,
                     -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10);
  const double factor = POLYNOMIAL(
      2 / (2 + a) - 0.46875, 0.22962131986684042, 0.79579985873733, 0.9078162805959216,
      0.6222134178324197, 0.09378622025508342, -0.21120533585192242, -0.081173973368624,
      0.11968288523180173, 0.03718659827440638, -0.09467562638881274, 0.005218037092576686,
      0.0763807376205166, -0.045859939020111914, -0.04298809412329246, 0.06417709956997757);
  const double large = fma(-factor, exp2_of_product(-z, M_LOG2E, LOG2E_LOW), 1.0);
  return copysign(pick(a < 1, small, large), x);
}
