// Math functions whose libclc forms are wrong for zeros, denormals or other special values.
#include "math.h"

#define KEEPS_ZERO(f)                        \
  PURE BUILTIN double __libclc_##f(double);  \
  UNARY(double, f) {                         \
    return pick(x == 0, x, __libclc_##f(x)); \
  }
KEEPS_ZERO(asin)
KEEPS_ZERO(asinpi)
KEEPS_ZERO(atanpi)
KEEPS_ZERO(expm1)

#define OF_PI(T)                                     \
  PURE BUILTIN T __libclc_sinpi(T);                  \
  PURE BUILTIN T __libclc_cospi(T);                  \
  UNARY(T, sinpi) {                                  \
    const T sine = __libclc_sinpi(x);                \
    return pick(sine == 0, copysign((T)0, x), sine); \
  }                                                  \
  UNARY(T, cospi) {                                  \
    return __libclc_cospi(x) + 0;                    \
  }                                                  \
  UNARY(T, tanpi) {                                  \
    return (double)sinpi(x) / cospi(x);                      \
  }
OF_PI(float)
OF_PI(double)

BINARY(float, fdim) { return pick(x <= y, 0.0f, x - y); }
BINARY(double, fdim) { return pick(x <= y, 0.0, x - y); }

#define SIGN(T)                                                                 \
  UNARY(T, sign) {                                                              \
    return pick(x > 0, (T)1, pick(x < 0, (T)-1, pick(x == 0, x, (T)0)));        \
  }
SIGN(float)
SIGN(double)

PURE BUILTIN double __libclc_ldexp(double, int);

FUNCTION_2(double, ldexp, double, x, int, n) {
  return pick((fabs(x) < INFINITY) & (x != 0), __libclc_ldexp(x, clamp(n, -3000, 3000)), x);
}

FUNCTION_2(float, ldexp, float, x, int, n) {
  return x * as_double((long)(clamp(n, -300, 300) + 1023) << 52);
}

#define LDEXP_BY_SCALAR(N, T)         \
  BUILTIN T##N ldexp(T##N x, int n) { \
    return ldexp(x, (int##N)n);       \
  }
FOR_VECTORS(LDEXP_BY_SCALAR, float)
FOR_VECTORS(LDEXP_BY_SCALAR, double)

// A denormal float is a normal double.
FUNCTION_2(float, rootn, float, x, int, n) { return rootn((double)x, n); }
UNARY(float, tgamma) { return tgamma((double)x); }
BINARY(float, remainder) { return remainder((double)x, (double)y); }

#define REMQUO(N, space)                                                                   \
  BUILTIN float##N remquo(float##N x, float##N y, space int##N* quotient) {                \
    return convert_float##N(remquo(convert_double##N(x), convert_double##N(y), quotient)); \
  }
FOR_WIDTHS(REMQUO, global)
FOR_WIDTHS(REMQUO, local)
FOR_WIDTHS(REMQUO, private)

BINARY(float, fmod) {
  const float a = fabs(x), b = fabs(y);
  float quotient = __builtin_elementwise_trunc(a / b);
  if (__builtin_expect(!((quotient < 0x1p20f) & (b < INFINITY)), false)) {
    return fmod((double)x, (double)y);
  }
  // The quotient is off by at most one, and with the right one the product cancels exactly.
  const float rest = fma(-quotient, b, a);
  quotient += pick(rest < 0, -1.0f, pick(rest >= b, 1.0f, 0.0f));
  return copysign(fma(-quotient, b, a), x);
}

// Two factors of gamma(a), for 0 < a <= 200, since the whole may overflow. Stirling's series needs
// a large argument, so a small one is raised first.
HELPER double2 gamma_factors(double a) {
  const double steps = max(ceil(10 - a), 0.0), y = a + steps;
  double divisor = 1;
  for (int step = 0; step < 10; ++step) divisor *= pick(step < steps, a + step, 1.0);
  const double lost = a - (y - steps), inverse = 1 / y;
  const double series = POLYNOMIAL(inverse * inverse, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680,
                                   1.0 / 1188, -691.0 / 360360, 1.0 / 156);
  const double correction = exp(fma(inverse, series, lost * (log(y) - 0.5 * inverse)));
  const double root = pow(y, 0.5 * y - 0.25);
  const double sqrt_2_pi = 2.5066282746310007;
  return (double2)(root * exp(-y) * sqrt_2_pi * correction / divisor, root);
}

UNARY(double, tgamma) {
  const double a = limit(fabs(x), 0.0, 200.0);
  const double2 factors = gamma_factors(a);
  const double reflected = M_PI / (sinpi(x) * (a * factors.x)) / factors.y;
  const double result =
      pick(x > 0, factors.x * factors.y, pick(x == floor(x), (double)NAN, reflected));
  return pick(a < 0x1p-60, 1 / x, result);
}
