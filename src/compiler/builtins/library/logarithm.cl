// Logarithms and roots.
#include "math_double.h"

// log(1 + f) for the fraction of a Split.
HELPER float log_reduced(float f) {
  return fma(f * f,
             POLYNOMIAL(f, -0.499999911f, 0.333339483f, -0.250017822f, 0.199621499f, -0.165701047f,
                        0.14916943f, -0.143094257f, 0.087394692f),
             f);
}

UNARY(float, log) {
  const Split parts = split(x);
  return with_log_specials(fma(parts.exponent, M_LN2_F, log_reduced(parts.fraction)), x);
}

UNARY(float, log2) {
  const Split parts = split(x);
  return with_log_specials(fma(log_reduced(parts.fraction), M_LOG2E_F, parts.exponent), x);
}

UNARY(float, log10) {
  const Split parts = split(x);
  const float reduced = log_reduced(parts.fraction);
  const float low = fma(reduced, -0x1.5b235ep-27f, parts.exponent * -0x1.ec10cp-27f);
  return with_log_specials(fma(parts.exponent, LOG10_2_F, fma(reduced, M_LOG10E_F, low)), x);
}

UNARY(float, rsqrt) {
  if (ON_NVPTX) return nvptx_rsqrt(x);
  const float factor = pick(x < FLT_MIN, 0x1p12f, 1.0f);
  const float result = rsqrt_normal(x * factor * factor) * factor;
  // Flipping the exponent's bits swaps zero and infinity.
  const float special = pick(x >= 0, as_float(as_uint(x) ^ 0x7f800000), NAN);
  return pick(as_uint(x) - 1 < as_uint(FLT_MAX), result, special);
}

// Clang lets its own square root be 3 ulp off, which NVPTX makes use of, but not the bare
// intrinsic.
PURE float rounded_sqrt(float) __asm("llvm.sqrt.f32");
UNARY(float, __rounded_sqrt) { return rounded_sqrt(x); }

#define SQUARE_ROOT(N, T)                 \
  BUILTIN T##N sqrt(T##N x) {             \
    return __builtin_elementwise_sqrt(x); \
  }
FOR_WIDTHS(SQUARE_ROOT, float)

// exponent * (two_high + two_low) + log(1 + fraction) * (e_high + e_low), for the Split of x.
HELPER double logarithm(double x, double two_high, double two_low, double e_high, double e_low) {
  const DoubleSplit parts = split(x);
  const double exponent = parts.exponent, f = parts.fraction;
  // log(1 + f) = 2 atanh(s) = f - s (f - z P(z)), with s = f / (2 + f) and z = s^2.
  const double s = f / (2 + f), z = s * s;
  const double series =
      POLYNOMIAL(z, 0.666666666666667, 0.3999999999989945, 0.28571428626001427, 0.22222211130560726,
                 0.18182889433757515, 0.15331711346672997, 0.14616576421644387);
  const double reduced = fma(s, fma(z, series, -f), f);
  const double low = e_low != 0 ? fma(reduced, e_low, exponent * two_low) : exponent * two_low;
  return with_log_specials(fma(exponent, two_high, fma(reduced, e_high, low)), x);
}

UNARY(double, log) { return logarithm(x, M_LN2, 0x1.abc9e3b39803fp-56, 1, 0); }

UNARY(double, log2) { return logarithm(x, 1, 0, M_LOG2E, LOG2E_LOW); }

UNARY(double, log10) {
  return logarithm(x, 0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59, M_LOG10E,
                   0x1.95355baaafad3p-57);
}
