// Simple functions for which libclc's forms are slow on one of our targets.
#include "library.h"

// A CPU's minimum is `x < y ? x : y`, and needs no more when y is a constant. Unlike llvm.minnum
// this also fixes which of two zeros comes out, whatever the optimizer does.
#define EXTREME(N, T, name, compare)                                  \
  BUILTIN T##N name(T##N x, T##N y) {                                 \
    if (ON_NVPTX) return __builtin_elementwise_##name##imumnum(x, y); \
    return x compare y ? x : y;                                       \
  }                                                                   \
  BUILTIN T##N f##name(T##N x, T##N y) {                              \
    const T##N extreme = name(x, y);                                  \
    if (ON_NVPTX) return extreme;                                     \
    return y != y ? x : extreme;                                      \
  }                                                                   \
  BUILTIN T##N __relaxed_f##name(T##N x, T##N y) {                    \
    return name(x, y);                                                \
  }

#define CLAMP(N, T)                                 \
  BUILTIN T##N clamp(T##N x, T##N low, T##N high) { \
    return min(max(x, low), high);                  \
  }

#define WITH_SCALAR_LIMITS(N, T)              \
  BUILTIN T##N min(T##N x, T y) {             \
    return min(x, (T##N)y);                   \
  }                                           \
  BUILTIN T##N max(T##N x, T y) {             \
    return max(x, (T##N)y);                   \
  }                                           \
  BUILTIN T##N fmin(T##N x, T y) {            \
    return fmin(x, (T##N)y);                  \
  }                                           \
  BUILTIN T##N fmax(T##N x, T y) {            \
    return fmax(x, (T##N)y);                  \
  }                                           \
  BUILTIN T##N clamp(T##N x, T low, T high) { \
    return clamp(x, (T##N)low, (T##N)high);   \
  }

#define EXTREMES(T)              \
  FOR_WIDTHS(EXTREME, T, min, <) \
  FOR_WIDTHS(EXTREME, T, max, >) \
  FOR_WIDTHS(CLAMP, T)           \
  FOR_VECTORS(WITH_SCALAR_LIMITS, T)
EXTREMES(float)
EXTREMES(double)

// Both targets multiply 32 bits faster than they cut operands to 24.
#define MULTIPLY_24(N, T)                                            \
  BUILTIN T##N mul24(T##N x, T##N y) {                               \
    return as_##T##N(as_uint##N(x) * as_uint##N(y));                 \
  }                                                                  \
  BUILTIN T##N mad24(T##N x, T##N y, T##N z) {                       \
    return as_##T##N(as_uint##N(x) * as_uint##N(y) + as_uint##N(z)); \
  }
FOR_WIDTHS(MULTIPLY_24, int)
FOR_WIDTHS(MULTIPLY_24, uint)

PURE ulong nvptx_mul_hi(ulong, ulong) __asm("llvm.nvvm.mulhi.ull");

BINARY(ulong, mul_hi) {
  if (ON_NVPTX) return nvptx_mul_hi(x, y);
  const ulong x_low = (uint)x, x_high = x >> 32, y_low = (uint)y, y_high = y >> 32;
  const ulong middle = x_high * y_low + (x_low * y_low >> 32);
  return x_high * y_high + (middle >> 32) + ((x_low * y_high + (uint)middle) >> 32);
}

BINARY(long, mul_hi) { return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x); }

// libclc's forms of these let a product overflow, which LLVM may take to be impossible.
TERNARY(int, mad_sat) { return clamp((long)x * y + z, (long)INT_MIN, (long)INT_MAX); }

TERNARY(long, mad_sat) {
  const ulong low = (ulong)x * y + z;
  const long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
  const long extreme = high < 0 ? LONG_MIN : LONG_MAX;
  return high == (long)low >> 63 ? (long)low : extreme;
}
