#include "math.h"

// An angle as quadrant * pi/2 + rest, with |rest| <= pi/4. Two bits of the quadrant count.
typedef struct {
  uint quadrant;
  float rest;
} Angle;

// Below this, three terms of pi/2 are enough.
#define SMALL_ANGLE 0x1p16f

HELPER Angle reduce_small(float a) {
  const float rounded = fma(a, M_2_PI_F, ROUNDER);
  const float n = rounded - ROUNDER;
  const float rest = fma(n, 0x1.ee59dap-50f, fma(n, 0x1.777a5cp-25f, fma(n, -M_PI_2_F, a)));
  return (Angle){as_uint(rounded), rest};
}

HELPER ulong shift_pair(ulong high, ulong low, uint bits) {
  return __builtin_elementwise_fshl(high, low, (ulong)bits);
}

// Payne and Hanek's method: of 2/pi, only the 96 bits that line up with the mantissa matter.
HELPER Angle reduce_large(float a) {
  const ulong bits0 = 0x00000000a2f9836e, bits1 = 0x4e441529fc2757d1;
  const ulong bits2 = 0xf534ddc0db629599, bits3 = 0x3c439041fe5163ab;
  const uint position = (as_uint(a) >> 23) - 120;
  const bool early = position < 64, late = position >= 128;
  const ulong first = early ? bits0 : late ? bits2 : bits1;
  const ulong second = early ? bits1 : late ? bits3 : bits2;
  const ulong third = early ? bits2 : bits3;
  const ulong mantissa = (as_uint(a) & 0x7fffff) | 0x800000;
  const ulong turns = mantissa * shift_pair(first, second, position) +
                      (mantissa * (shift_pair(second, third, position) >> 32) >> 32);
  const double quarters = (int)(turns >> 30) * 0x1p-32 + (int)(turns & 0x3fffffff) * 0x1p-62;
  // An infinite `a` makes this NaN.
  const float rest = fma(a, 0.0f, (float)(quarters * M_PI_2));
  return (Angle){(turns + (1ul << 61)) >> 62, rest};
}

HELPER Angle reduce(float x) {
  Angle angle = reduce_small(fabs(x));
  if (__builtin_expect(fabs(x) > SMALL_ANGLE, false)) angle = reduce_large(fabs(x));
  return angle;
}

HELPER float sine(Angle angle) {
  const float r = angle.rest, z = r * r;
  const float odd = fma(r * z, POLYNOMIAL(z, -0.166666538f, 0.00833210349f, -0.000195072513f), r);
  const float even = POLYNOMIAL(z, 1.0f, -0.5f, 0.0416666456f, -0.00138872932f, 2.44291987e-05f);
  return flip_sign(pick(angle.quadrant & 1, even, odd), angle.quadrant << 30);
}

HELPER float cosine(Angle angle) { return sine((Angle){angle.quadrant + 1, angle.rest}); }

UNARY(float, sin) { return flip_sign(sine(reduce(x)), as_uint(x)); }

UNARY(float, cos) { return cosine(reduce(x)); }

UNARY(float, tan) {
  const Angle angle = reduce(x);
  const float r = angle.rest, z = r * r;
  const float tangent = fma(r * z,
                            POLYNOMIAL(z, 0.333331198f, 0.133397684f, 0.0533304922f, 0.024720164f,
                                       0.00265241065f, 0.00966324657f),
                            r);
  const float cotangent = ON_NVPTX ? nvptx_reciprocal_ftz(tangent) : 1 / tangent;
  return flip_sign(pick(angle.quadrant & 1, -cotangent, tangent), as_uint(x));
}

// Below this, three terms of pi/2 are enough for a double. libclc takes the angles above it.
#define SMALL_DOUBLE_ANGLE 0x1p30

PURE BUILTIN double __libclc_sin(double);
PURE BUILTIN double __libclc_cos(double);
PURE BUILTIN double __libclc_tan(double);

// sin(a + quarters * pi/2)
HELPER double sine_of_small(double a, uint quarters) {
  const double rounded = fma(a, M_2_PI, 0x1.8p52);
  const double n = rounded - 0x1.8p52;
  const double r = fma(n, 0x1.f1976b7ed8fbcp-110,
                       fma(n, -0x1.1a62633145c07p-54, fma(n, -M_PI_2, a))),
               z = r * r;
  const double odd =
      fma(r * z,
          POLYNOMIAL(z, -0.16666666666666666, 0.008333333333330887, -0.0001984126983666588,
                     2.755731605459391e-06, -2.5051121875169608e-08, 1.5917412836707387e-10),
          r);
  const double even =
      POLYNOMIAL(z, 1.0, -0.5, 0.041666666666666664, -0.0013888888888887359, 2.48015872987077e-05,
                 -2.755731724172776e-07, 2.0876140031390975e-09, -1.138218421447753e-11);
  const ulong quadrant = as_ulong(rounded) + quarters;
  return flip_sign(pick(quadrant & 1, even, odd), quadrant << 62);
}

UNARY(double, sin) {
  if (__builtin_expect(fabs(x) > SMALL_DOUBLE_ANGLE, false)) return __libclc_sin(x);
  return flip_sign(sine_of_small(fabs(x), 0), as_ulong(x));
}

UNARY(double, cos) {
  if (__builtin_expect(fabs(x) > SMALL_DOUBLE_ANGLE, false)) return __libclc_cos(x);
  return sine_of_small(fabs(x), 1);
}

UNARY(double, tan) {
  if (__builtin_expect(fabs(x) > SMALL_DOUBLE_ANGLE, false)) return __libclc_tan(x);
  return flip_sign(sine_of_small(fabs(x), 0) / sine_of_small(fabs(x), 1), as_ulong(x));
}

// Turning back by pi/4 or pi/2 leaves an angle within pi/8.
UNARY(double, atan) {
  const double a = fabs(x);
  const bool is_low = a <= M_SQRT2 - 1, is_high = a > M_SQRT2 + 1;
  const double r = pick(is_low, a, pick(is_high, -1.0, a - 1)) /
                   pick(is_low, 1.0, pick(is_high, a, a + 1)),
               z = r * r;
  const double series =
      POLYNOMIAL(z, -0.3333333333333333, 0.19999999999995516, -0.14285714284665682,
                 0.11111111015187018, -0.0909090457530649, 0.07692183125376892,
                 -0.06664510525508936, 0.05858140904866328, -0.050854078345894844,
                 0.03923044778479309, -0.019175404711104935);
  const double turn = pick(is_low, 0.0, pick(is_high, M_PI_2, M_PI_4));
  return copysign(turn + fma(r * z, series, r), x);
}

// Each returns the sine and stores the cosine.
HELPER float sine_and_cosine(float x, float* cosine_out) {
  const Angle angle = reduce(x);
  *cosine_out = cosine(angle);
  return flip_sign(sine(angle), as_uint(x));
}

HELPER double sine_and_cosine(double x, double* cosine_out) {
  *cosine_out = cos(x);
  return sin(x);
}

HELPER float native_sine_and_cosine(float x, float* cosine_out) {
  *cosine_out = native_cos(x);
  return native_sin(x);
}

#define SINCOS_VECTOR(N, space, T, name)           \
  BUILTIN T##N name(T##N x, space T##N* cosines) { \
    T##N all;                                      \
    FOR_LANES(N) {                                 \
      T one;                                       \
      x[lane] = name(x[lane], &one);               \
      all[lane] = one;                             \
    }                                              \
    *cosines = all;                                \
    return x;                                      \
  }
#define SINCOS_VECTORS(space, T, name) FOR_VECTORS(SINCOS_VECTOR, space, T, name)
#define SINCOS_SCALAR(space, T, name, compute) \
  BUILTIN T name(T x, space T* cosine_out) {   \
    T cosine;                                  \
    const T sine = compute(x, &cosine);        \
    *cosine_out = cosine;                      \
    return sine;                               \
  }
#define SINCOS(T, name, compute) \
  FOR_SPACES(SINCOS_SCALAR, T, name, compute) FOR_SPACES(SINCOS_VECTORS, T, name)

SINCOS(float, sincos, sine_and_cosine)
SINCOS(double, sincos, sine_and_cosine)
SINCOS(float, __relaxed_sincos, native_sine_and_cosine)

// These need only work up to 2^16.
// A finite angle beyond their domain counts as zero, so that a sine still lies within [-1, 1].
HELPER float half_angle(float x) { return pick(fabs(x) > 0x1p16f, x - x, fabs(x)); }
UNARY(float, half_sin) { return flip_sign(sine(reduce_small(half_angle(x))), as_uint(x)); }
UNARY(float, half_cos) { return cosine(reduce_small(half_angle(x))); }
UNARY(float, half_tan) { return half_sin(x) / half_cos(x); }
