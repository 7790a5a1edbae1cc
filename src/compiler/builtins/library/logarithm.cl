// Logarithms, powers and roots.
#include "math.h"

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

// log2(x) as the sum of two floats, good to about 2^-31 of it.
HELPER float2 long_log2(float x) {
  const Split parts = split(x);
  const float f = parts.fraction;
  // log2(1 + f) = 2 log2(e) atanh(s), with s = f / (2 + f).
  const float reciprocal = ON_NVPTX ? nvptx_reciprocal_ftz(2 + f) : 1 / (2 + f);
  const float s = f * reciprocal, z = s * s;
  const float s_low = fma(-s, f, fma(-2.0f, s, f)) * reciprocal;
  const float head = fma(s, 2 * M_LOG2E_F, parts.exponent);
  float tail = fma(s, 2 * M_LOG2E_F, parts.exponent - head);
  tail = fma(s_low, fma(z, 2 * M_LOG2E_F, 2 * M_LOG2E_F), fma(s, 2 * LOG2E_LOW_F, tail));
  tail = fma(s * z, POLYNOMIAL(z, 0.961796701f, 0.577078819f, 0.411927283f, 0.336489528f), tail);
  const float high = head + tail;
  return (float2)(with_log_specials(high, x), tail - (high - head));
}

// 2^(y log2(x)), so NaN for a negative x, 0^0, inf^0 and 1^inf.
HELPER float raise(float x, float y) {
  const float2 logarithm = long_log2(x);
  const float product = y * logarithm.x;
  const float rounded = limit(product, -160.0f, 160.0f) + SCALE_ROUNDER;
  const float r = fma(y, logarithm.y, fma(y, logarithm.x, SCALE_ROUNDER - rounded));
  return scale(exp2_reduced(pick(fabs(product) > 160, 0.0f, r)), rounded);
}

BINARY(float, powr) { return raise(x, y); }

BINARY(float, pow) {
  const float size =
      pick((y == 0) | ((fabs(x) == 1) & (y == y)) | (x == 1), 1.0f, raise(fabs(x), y));
  const bool undefined = (x < 0) & (x != -INFINITY) & !is_integer(y);
  return pick(undefined, NAN, pick(is_odd(y), copysign(size, x), size));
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
  const bool denormal = x < DBL_MIN;
  const ulong bits = as_ulong(x * pick(denormal, 0x1p52, 1.0));
  const ulong biased = (bits + (as_ulong(1.0) - as_ulong(M_SQRT1_2))) >> 52;
  const double f = as_double(bits - (biased << 52) + as_ulong(1.0)) - 1;
  const double exponent =
      as_double(biased | as_ulong(0x1p52)) - pick(denormal, 0x1p52 + 1075, 0x1p52 + 1023);

  // log(1 + f) = 2 atanh(s) = f - s (f - z P(z)), with s = f / (2 + f) and z = s^2.
  const double s = f / (2 + f), z = s * s;
  const double series =
      POLYNOMIAL(z, 0.666666666666667, 0.3999999999989945, 0.28571428626001427, 0.22222211130560726,
                 0.18182889433757515, 0.15331711346672997, 0.14616576421644387);
  const double reduced = fma(s, fma(z, series, -f), f);
  const double low = e_low != 0 ? fma(reduced, e_low, exponent * two_low) : exponent * two_low;
  const double result = fma(exponent, two_high, fma(reduced, e_high, low));
  return pick((x > 0) & (x < INFINITY), result,
              pick(x == 0, (double)-INFINITY, pick(x < 0, (double)NAN, x)));
}

UNARY(double, log) { return logarithm(x, M_LN2, 0x1.abc9e3b39803fp-56, 1, 0); }

UNARY(double, log2) { return logarithm(x, 1, 0, M_LOG2E, 0x1.777d0ffda0d24p-56); }

UNARY(double, log10) {
  return logarithm(x, 0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59, M_LOG10E,
                   0x1.95355baaafad3p-57);
}
