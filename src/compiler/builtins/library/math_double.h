// The parts of math.h again, for double.
#pragma once

#include "math.h"

#define LOG2E_LOW 0x1.777d0ffda0d24p-56
#define DOUBLE_SCALE_ROUNDER (0x1.8p52 + 2046)

HELPER double exp2_reduced(double r) {
  return POLYNOMIAL(r, 1.0, 0.6931471805599453, 0.24022650695910097, 0.0555041086648216,
                    0.009618129107606854, 0.0013333558146416916, 0.00015403530441794136,
                    1.525273382986708e-05, 1.3215442552522291e-06, 1.0178062426976924e-07,
                    7.072593027878997e-09, 4.4549643712692967e-10);
}

// For |n| <= 2000.
HELPER double scale(double x, double rounded) {
  const ulong sum = as_ulong(rounded);
  const ulong first = sum >> 1;
  return x * as_double(first << 52) * as_double((sum - first) << 52);
}

HELPER double exp2_of_product(double x, double high, double low) {
  const double rounded = fma(x, high, DOUBLE_SCALE_ROUNDER);
  const double r = fma(x, low, fma(x, high, DOUBLE_SCALE_ROUNDER - rounded));
  return scale(exp2_reduced(r), rounded);
}

typedef struct {
  double exponent;
  double fraction;
} DoubleSplit;

// AVX2 can neither shift a long with its sign nor convert one, so the exponent keeps its bias.
HELPER DoubleSplit split(double x) {
  const bool denormal = x < DBL_MIN;
  const ulong bits = as_ulong(x * pick(denormal, 0x1p52, 1.0));
  const ulong biased = (bits + (as_ulong(1.0) - as_ulong(M_SQRT1_2))) >> 52;
  const double bias = pick(denormal, 0x1p52 + 1075, 0x1p52 + 1023);
  return (DoubleSplit){as_double(biased | as_ulong(0x1p52)) - bias,
                       as_double(bits - (biased << 52) + as_ulong(1.0)) - 1};
}

HELPER double with_log_specials(double result, double x) {
  const double special = pick(x == 0, (double)-INFINITY, pick(x < 0, (double)NAN, x));
  return pick((x > 0) & (x < INFINITY), result, special);
}

HELPER bool is_integer(double x) { return __builtin_elementwise_trunc(x) == x; }
HELPER bool is_odd(double x) { return is_integer(x) & !is_integer(0.5 * x) & (fabs(x) >= 1); }
