// The fast forms: native_*, half_*, and __relaxed_*, which -cl-fast-relaxed-math selects. They
// take denormals for zero, and lose accuracy as an angle or an exponent grows.
#include "math.h"

UNARY(float, native_exp2) { return quick_exp2(x); }
UNARY(float, native_exp) { return quick_exp2(x * M_LOG2E_F); }
UNARY(float, native_exp10) { return quick_exp2(x * LOG2_10_F); }

HELPER float quick_log2(float x) {
  if (ON_NVPTX) return nvptx_log2_ftz(x);
  const Split parts = split_normal(x);
  const float f = parts.fraction;
  const float result = fma(f,
                           POLYNOMIAL(f, 1.4426949f, -0.721351981f, 0.4809255f, -0.360269725f,
                                      0.287082583f, -0.248574078f, 0.233991757f, -0.146527931f),
                           parts.exponent);
  return pick(x >= FLT_MIN, result, pick(x >= 0, -INFINITY, NAN));
}

UNARY(float, native_log2) { return quick_log2(x); }
UNARY(float, native_log) { return quick_log2(x) * M_LN2_F; }
UNARY(float, native_log10) { return quick_log2(x) * LOG10_2_F; }
BINARY(float, native_powr) { return quick_exp2(y * quick_log2(x)); }

// sin(x - n pi), where the low bit of `rounded` says whether to negate it.
HELPER float quick_sine(float x, float n, float rounded) {
  const float r = fma(n, 0x1.777a5cp-24f, fma(n, -M_PI_F, x)), z = r * r;
  const float sine =
      r * POLYNOMIAL(z, 1.0f, -0.166666597f, 0.00833306834f, -0.00019809659f, 2.60574939e-06f);
  return flip_sign(sine, as_uint(rounded) << 31);
}

UNARY(float, native_sin) {
  if (ON_NVPTX) return nvptx_sin_ftz(x);
  const float rounded = fma(x, M_1_PI_F, ROUNDER);
  return quick_sine(x, rounded - ROUNDER, rounded);
}

UNARY(float, native_cos) {
  if (ON_NVPTX) return nvptx_cos_ftz(x);
  const float rounded = fma(x, M_1_PI_F, 0.5f) + ROUNDER;
  return quick_sine(x, (rounded - ROUNDER) - 0.5f, rounded);
}

UNARY(float, native_recip) { return ON_NVPTX ? nvptx_reciprocal_ftz(x) : 1 / x; }
BINARY(float, native_divide) { return ON_NVPTX ? x * nvptx_reciprocal_ftz(y) : x / y; }
UNARY(float, native_tan) { return native_divide(native_sin(x), native_cos(x)); }
UNARY(float, native_sqrt) { return ON_NVPTX ? nvptx_sqrt_ftz(x) : __builtin_elementwise_sqrt(x); }

UNARY(float, native_rsqrt) {
  if (ON_NVPTX) return nvptx_rsqrt_ftz(x);
  return pick(x >= FLT_MIN, rsqrt_normal(pick(x > FLT_MAX, FLT_MAX, x)),
              pick(x >= 0, INFINITY, NAN));
}

#define ALIAS_1(N, alias, function)    \
  BUILTIN float##N alias(float##N x) { \
    return function(x);                \
  }
#define ALIAS_2(N, alias, function)                \
  BUILTIN float##N alias(float##N x, float##N y) { \
    return function(x, y);                         \
  }

// half_* must keep 11 bits and the special values everywhere, which few of native_* do.
FOR_WIDTHS(ALIAS_1, half_exp, exp)
FOR_WIDTHS(ALIAS_1, half_exp2, exp2)
FOR_WIDTHS(ALIAS_1, half_exp10, exp10)
FOR_WIDTHS(ALIAS_1, half_log, log)
FOR_WIDTHS(ALIAS_1, half_log2, log2)
FOR_WIDTHS(ALIAS_1, half_log10, log10)
FOR_WIDTHS(ALIAS_1, half_recip, native_recip)
FOR_WIDTHS(ALIAS_1, half_rsqrt, rsqrt)
FOR_WIDTHS(ALIAS_1, half_sqrt, native_sqrt)
FOR_WIDTHS(ALIAS_2, half_powr, powr)
BINARY(float, half_divide) { return x / y; }

FOR_WIDTHS(ALIAS_1, __relaxed_exp, native_exp)
FOR_WIDTHS(ALIAS_1, __relaxed_exp2, native_exp2)
FOR_WIDTHS(ALIAS_1, __relaxed_exp10, native_exp10)
FOR_WIDTHS(ALIAS_1, __relaxed_log, native_log)
FOR_WIDTHS(ALIAS_1, __relaxed_log2, native_log2)
FOR_WIDTHS(ALIAS_1, __relaxed_log10, native_log10)
FOR_WIDTHS(ALIAS_1, __relaxed_sin, native_sin)
FOR_WIDTHS(ALIAS_1, __relaxed_cos, native_cos)
FOR_WIDTHS(ALIAS_1, __relaxed_tan, native_tan)
FOR_WIDTHS(ALIAS_1, __relaxed_rsqrt, native_rsqrt)
FOR_WIDTHS(ALIAS_1, __relaxed_sqrt, native_sqrt)
FOR_WIDTHS(ALIAS_2, __relaxed_powr, native_powr)

BINARY(float, __relaxed_pow) {
  const float size = pick(y == 0, 1.0f, quick_exp2(y * quick_log2(fabs(x))));
  return pick(is_odd(y), copysign(size, x), size);
}

#define FAST_GEOMETRY(N)                                           \
  BUILTIN float fast_length(float##N p) {                          \
    return native_sqrt(dot(p, p));                                 \
  }                                                                \
  BUILTIN float fast_distance(float##N p, float##N q) {            \
    return fast_length(p - q);                                     \
  }                                                                \
  BUILTIN float##N fast_normalize(float##N p) {                    \
    const float square = dot(p, p);                                \
    return p * pick(square < FLT_MIN, 1.0f, native_rsqrt(square)); \
  }
FAST_GEOMETRY()
FAST_GEOMETRY(2)
FAST_GEOMETRY(3)
FAST_GEOMETRY(4)
