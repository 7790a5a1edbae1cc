// The conversions that libclc gets wrong (NaN must saturate to zero) or leaves to a C library.
#include "library.h"

#define IS_SIGNED(T) ((T) - 1 < 0)
#define GREATEST(T) ((T)(~0ul >> (64 - 8 * sizeof(T) + IS_SIGNED(T))))
#define LEAST(T) ((T)~GREATEST(T))

// A narrow type is clamped before the conversion. The greatest value of a wide one is no float.
#define SATURATE(T, F)                                               \
  HELPER T saturate_##T(F x) {                                       \
    if (IS_SIGNED(T)) x = x != x ? 0 : x;                            \
    x = max(x, (F)LEAST(T));                                         \
    if (sizeof(T) < sizeof(int)) return (int)min(x, (F)GREATEST(T)); \
    const T converted = (T)x;                                        \
    return x >= (F)GREATEST(T) ? GREATEST(T) : converted;            \
  }
FOR_INTEGERS(SATURATE, float)
FOR_INTEGERS(SATURATE, double)

#define CONVERT_VECTOR(N, T, F, mode, round)                \
  BUILTIN T##N convert_##T##N##_sat##mode(F##N x) {         \
    return BY_LANE(T, N, convert_##T##_sat##mode(x[lane])); \
  }
#define CONVERT(T, F, mode, round)         \
  BUILTIN T convert_##T##_sat##mode(F x) { \
    return saturate_##T(round(x));         \
  }                                        \
  FOR_VECTORS(CONVERT_VECTOR, T, F, mode, round)
#define CONVERT_ALL_WAYS(T, F)                    \
  CONVERT(T, F, , )                               \
  CONVERT(T, F, _rtz, )                           \
  CONVERT(T, F, _rte, __builtin_elementwise_rint) \
  CONVERT(T, F, _rtp, __builtin_elementwise_ceil) \
  CONVERT(T, F, _rtn, __builtin_elementwise_floor)
FOR_INTEGERS(CONVERT_ALL_WAYS, float)
FOR_INTEGERS(CONVERT_ALL_WAYS, double)

// To a float that rounds to a half as the double would: inexact results get an odd mantissa.
HELPER float narrow(double x) {
  const float nearest = (float)x;
  const uint toward_zero = as_uint(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(x));
  return as_float(toward_zero | (nearest != x));
}
HELPER float narrow(float x) { return x; }

// The neighbour of the nearest half, if that lies on the wrong side of x.
HELPER ushort round_directed(float x, bool away_from_zero) {
  const half nearest = (half)x;
  const float size = __builtin_fabsf((float)nearest), wanted = __builtin_fabsf(x);
  return as_ushort(nearest) + (away_from_zero & (size < wanted)) -
         (!away_from_zero & (size > wanted));
}

HELPER ushort to_half(float x) { return as_ushort((half)x); }
HELPER ushort to_half_rte(float x) { return to_half(x); }
HELPER ushort to_half_rtz(float x) { return round_directed(x, false); }
HELPER ushort to_half_rtp(float x) { return round_directed(x, x > 0); }
HELPER ushort to_half_rtn(float x) { return round_directed(x, x < 0); }

#define STORE_HALVES(N, space, F, mode)                                                      \
  BUILTIN void vstore_half##N##mode(F##N x, size_t offset, space half* p) {                  \
    vstore##N(BY_LANE(ushort, N, to_half##mode(narrow(x[lane]))), offset, (space ushort*)p); \
  }                                                                                          \
  BUILTIN void vstorea_half##N##mode(F##N x, size_t offset, space half* p) {                 \
    const ushort##N bits = BY_LANE(ushort, N, to_half##mode(narrow(x[lane])));               \
    if (N == 3) {                                                                            \
      vstore##N(bits, 0, (space ushort*)p + 4 * offset);                                     \
    } else {                                                                                 \
      ((space ushort##N*)p)[offset] = bits;                                                  \
    }                                                                                        \
  }
#define STORE_HALF(space, F, mode)                                    \
  BUILTIN void vstore_half##mode(F x, size_t offset, space half* p) { \
    ((space ushort*)p)[offset] = to_half##mode(narrow(x));            \
  }                                                                   \
  FOR_VECTORS(STORE_HALVES, space, F, mode)
#define STORE_HALF_ALL_WAYS(space, F) \
  STORE_HALF(space, F, )              \
  STORE_HALF(space, F, _rte)          \
  STORE_HALF(space, F, _rtz)          \
  STORE_HALF(space, F, _rtp)          \
  STORE_HALF(space, F, _rtn)
FOR_ALL_SPACES(STORE_HALF_ALL_WAYS, float)
FOR_ALL_SPACES(STORE_HALF_ALL_WAYS, double)

// Conversions of halves. A float holds every half, and every integer that is not far beyond them.

#define FOR_MODES(M, ...) \
  M(, __VA_ARGS__) M(_rte, __VA_ARGS__) M(_rtz, __VA_ARGS__) M(_rtp, __VA_ARGS__) M(_rtn, __VA_ARGS__)

#define AS_FLOAT(T, unused) HELPER float as_floats(T x) { return x; } FOR_VECTORS(AS_FLOATS, T)
#define AS_FLOATS(N, T) \
  HELPER float##N as_floats(T##N x) { return __builtin_convertvector(x, float##N); }
FOR_INTEGERS(AS_FLOAT)
AS_FLOAT(half, )

#define THROUGH_FLOAT(N, To, From, suffix) \
  BUILTIN To##N convert_##To##N##suffix(From##N x) { return convert_##To##N##suffix(as_floats(x)); }
#define THROUGH_FLOATS(mode, To, From) FOR_WIDTHS(THROUGH_FLOAT, To, From, mode)
#define SATURATED(mode, To) FOR_WIDTHS(THROUGH_FLOAT, To, half, _sat##mode)
#define WITH_INTEGERS(T, unused)         \
  FOR_MODES(THROUGH_FLOATS, T, half)     \
  FOR_MODES(SATURATED, T)                \
  FOR_MODES(THROUGH_FLOATS, half, T)
FOR_INTEGERS(WITH_INTEGERS)
FOR_MODES(THROUGH_FLOATS, double, half)

#define EXACT(N, mode)                                                        \
  BUILTIN half##N convert_half##N##mode(half##N x) { return x; }              \
  BUILTIN float##N convert_float##N##mode(half##N x) { return as_floats(x); }
#define TO_HALVES(N, F, mode)                                   \
  BUILTIN half##N convert_half##N##mode(F##N x) {               \
    return BY_LANE(half, N, convert_half##mode(x[lane]));       \
  }
#define TO_HALF(mode, F)                                                             \
  BUILTIN half convert_half##mode(F x) { return as_half(to_half##mode(narrow(x))); } \
  FOR_VECTORS(TO_HALVES, F, mode)
#define WITH_FLOATS(mode, unused) FOR_WIDTHS(EXACT, mode) TO_HALF(mode, float) TO_HALF(mode, double)
FOR_MODES(WITH_FLOATS)
