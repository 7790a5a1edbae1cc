// pow and powr. The exponent multiplies the logarithm's error, so that takes extra precision.
#include "math_double.h"

// For a finite, positive x: log2(x) as the sum of two floats, good to about 2^-31 of it.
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
  return (float2)(high, tail - (high - head));
}

// The same to about 2^-62, for which the series' second term must be exact too.
HELPER double2 long_log2(double x) {
  const double first = 2 * M_LOG2E, second = 0x1.ec709dc3a03fdp-1,
               second_low = 0x1.d27f05548af0cp-55;
  const DoubleSplit parts = split(x);
  const double f = parts.fraction;
  const double reciprocal = 1 / (2 + f);
  const double s = f * reciprocal, z = s * s, cube = s * z;
  const double s_low = fma(-s, f, fma(-2.0, s, f)) * reciprocal;
  const double cube_low = fma(s, fma(s, s, -z), fma(s, z, -cube));
  const double start = fma(s, first, parts.exponent);
  const double head = fma(cube, second, start);
  double tail = fma(s, first, parts.exponent - start) + fma(cube, second, start - head);
  tail = fma(s_low, POLYNOMIAL(z, first, first, first), fma(s, 2 * LOG2E_LOW, tail));
  tail = fma(
      cube,
      POLYNOMIAL(z, second_low, 0.5770780163555858, 0.4121985831098331, 0.3205988986804924,
                 0.26230804593515394, 0.22196692431754825, 0.19167585846723498, 0.1863040053918293),
      fma(cube_low, second, tail));
  const double high = head + tail;
  return (double2)(high, tail - (high - head));
}

// powr is 2^(y log2(x)), so NaN for a negative x, 0^0, inf^0 and 1^inf. Beyond `range` its
// exponent gives zero or infinity. The rest of the special cases are rare, so they are branches.
#define POWERS(T, rounder, range)                                                  \
  HELPER bool is_usual_power(T x, T y) {                                           \
    return (x > 0) & (x < INFINITY) & (fabs(y) < INFINITY);                        \
  }                                                                                \
  HELPER T usual_power(T x, T y) {                                                 \
    const T##2 logarithm = long_log2(x);                                           \
    const T product = y * logarithm.x;                                             \
    const T rounded = limit(product, -range, range) + rounder;                     \
    const T r = fma(y, logarithm.y, fma(y, logarithm.x, rounder - rounded));       \
    return scale(exp2_reduced(pick(fabs(product) > range, (T)0, r)), rounded);     \
  }                                                                                \
  HELPER T extreme_power(T x, T y) {                                               \
    const T growth = (x - 1) * y;                                                  \
    return pick(growth > 0, (T)INFINITY, pick(growth < 0, (T)0, (T)NAN));          \
  }                                                                                \
  BINARY(T, powr) {                                                                \
    const T usual = usual_power(x, y);                                             \
    if (__builtin_expect(is_usual_power(x, y), true)) return usual;                \
    return pick(x < 0, (T)NAN, extreme_power(x, y));                               \
  }                                                                                \
  BINARY(T, pow) {                                                                 \
    const T usual = usual_power(fabs(x), y);                                       \
    if (__builtin_expect(is_usual_power(x, y), true)) return usual;                \
    const bool is_one = (y == 0) | (x == 1) | ((x == -1) & (y == y));              \
    const bool is_undefined = (x < 0) & (x != -INFINITY) & !is_integer(y);         \
    const T other = pick(is_one, (T)1, extreme_power(fabs(x), y));                 \
    const T size = pick(is_usual_power(fabs(x), y), usual, other);                 \
    return pick(is_undefined, (T)NAN, pick(is_odd(y), copysign(size, x), size));   \
  }
POWERS(float, SCALE_ROUNDER, 160.0f)
POWERS(double, DOUBLE_SCALE_ROUNDER, 1100.0)
