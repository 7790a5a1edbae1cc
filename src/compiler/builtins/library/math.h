// The parts from which the math functions are made. They have no tables and no branches, because
// the CPU runs many work-items in the lanes of a vector. Polynomials are minimax fits.
#pragma once

#include "library.h"

// The instructions themselves, which spares linking the functions of the same names.
#define fma __builtin_elementwise_fma
#define fabs __builtin_elementwise_abs
#define copysign __builtin_elementwise_copysign

// NVIDIA's special-function unit. The `ftz` forms take denormals for zero.
PURE float nvptx_exp2(float) __asm("llvm.nvvm.ex2.approx.f32");
PURE float nvptx_exp2_ftz(float) __asm("llvm.nvvm.ex2.approx.ftz.f32");
PURE float nvptx_log2_ftz(float) __asm("llvm.nvvm.lg2.approx.ftz.f");
PURE float nvptx_sin_ftz(float) __asm("llvm.nvvm.sin.approx.ftz.f");
PURE float nvptx_cos_ftz(float) __asm("llvm.nvvm.cos.approx.ftz.f");
PURE float nvptx_rsqrt(float) __asm("llvm.nvvm.rsqrt.approx.f");
PURE float nvptx_rsqrt_ftz(float) __asm("llvm.nvvm.rsqrt.approx.ftz.f");
PURE float nvptx_sqrt_ftz(float) __asm("llvm.nvvm.sqrt.approx.ftz.f");
PURE float nvptx_reciprocal_ftz(float) __asm("llvm.nvvm.rcp.approx.ftz.f");

// What the constants of OpenCL C lose to rounding, and two that it lacks.
#define LOG2E_LOW_F 0x1.4ae0cp-26f
#define LOG2_10_F 0x1.a934fp+1f
#define LOG2_10_LOW_F 0x1.2f346ep-24f
#define LOG10_2_F 0x1.344136p-2f

// c0 + c1 x + c2 x^2 + ...
#define POLYNOMIAL(x, ...)                                                            \
  ({                                                                                  \
    _Pragma("OPENCL FP_CONTRACT ON") const __typeof__(x) at = x, c[] = {__VA_ARGS__}; \
    int term = sizeof c / sizeof at - 1;                                              \
    __typeof__(at + at) sum = c[term];                                                \
    _Pragma("unroll") while (term-- > 0) sum = sum * at + c[term];                    \
    sum;                                                                              \
  })

// A select between values that are both computed, where `?:` could become a branch.
HELPER float pick(bool condition, float yes, float no) { return condition ? yes : no; }
HELPER double pick(bool condition, double yes, double no) { return condition ? yes : no; }

// Unlike clamp, these keep a NaN.
HELPER float limit(float x, float low, float high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}
HELPER double limit(double x, double low, double high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}

HELPER float flip_sign(float x, uint sign) { return as_float(as_uint(x) ^ (sign & 0x80000000)); }
HELPER double flip_sign(double x, ulong sign) {
  return as_double(as_ulong(x) ^ (sign & 1ul << 63));
}

// Adding this rounds a small float to an integer, which is then in the low bits.
#define ROUNDER 0x1.8p23f

// 2^r for |r| <= 1/2.
HELPER float exp2_reduced(float r) {
  if (ON_NVPTX) return nvptx_exp2_ftz(r);
  return POLYNOMIAL(r, 1.0f, 0.693147182f, 0.240226477f, 0.0555035956f, 0.00961850584f,
                    0.00133910251f, 0.000153267902f);
}

// A rounder that also adds twice the exponent's bias.
#define SCALE_ROUNDER (ROUNDER + 254)

// x 2^n, given n + SCALE_ROUNDER and |n| <= 250. Two factors reach denormals and infinity.
HELPER float scale(float x, float rounded) {
  const uint sum = as_uint(rounded);
  const uint first = sum >> 1;
  return x * as_float(first << 23) * as_float((sum - first) << 23);
}

// 2^(x (high + low)) for a product within +-250.
HELPER float exp2_of_product(float x, float high, float low) {
  const float rounded = fma(x, high, SCALE_ROUNDER);
  const float r = fma(x, low, fma(x, high, SCALE_ROUNDER - rounded));
  return scale(exp2_reduced(r), rounded);
}

// 2^x to 3 ulp. Results below 2 FLT_MIN may be zero.
HELPER float quick_exp2(float x) {
  if (ON_NVPTX) return nvptx_exp2_ftz(x);
  // The factor is 2^(n-1), since 2^128 is no float.
  x = limit(x, -126.0f, 129.0f);
  const float rounded = x + (ROUNDER + 126);
  const float r = x - (rounded - (ROUNDER + 126));
  return as_float(as_uint(rounded) << 23) * POLYNOMIAL(r, 2.0f, 1.38629401f, 0.480444878f,
                                                       0.111014225f, 0.0193429906f, 0.00265395664f);
}

// x = 2^exponent (1 + fraction), with 1 + fraction between sqrt(1/2) and sqrt(2).
typedef struct {
  float exponent;
  float fraction;
} Split;

HELPER Split split_normal(float x) {
  const int exponent = as_int(as_uint(x) - as_uint(M_SQRT1_2_F)) >> 23;
  return (Split){exponent, as_float(as_uint(x) - ((uint)exponent << 23)) - 1};
}

HELPER Split split(float x) {
  const bool denormal = x < FLT_MIN;
  Split parts = split_normal(x * pick(denormal, 0x1p23f, 1.0f));
  parts.exponent -= pick(denormal, 23.0f, 0.0f);
  return parts;
}

// `result` if x is finite and positive, and otherwise what a logarithm gives.
HELPER float with_log_specials(float result, float x) {
  const float special = pick(x == 0, -INFINITY, pick(x < 0, NAN, x));
  return pick(as_uint(x) - 1 < as_uint(FLT_MAX), result, special);
}

// 1/sqrt(x) to about 1 ulp, for a positive normal x. On a CPU this is several times as fast as the
// divider, and unlike the CPU's own estimate it is the same at every vector width.
HELPER float rsqrt_normal(float x) {
  float y = as_float(0x5f1ffff9 - (as_uint(x) >> 1));
  y = (0.703952253f * y) * fma(-(x * y), y, 2.38924456f);
  const float error = fma(-(x * y), y, 1.0f);
  return fma(y * error, fma(error, 0.375f, 0.5f), y);
}

HELPER bool is_integer(float x) { return __builtin_elementwise_trunc(x) == x; }
HELPER bool is_odd(float x) { return is_integer(x) & !is_integer(0.5f * x) & (fabs(x) >= 1); }
