// The functions on halves. Most compute in float, which has bits to spare for every bound.
#include "library.h"

HELPER float wide(half x) { return x; }
HELPER half narrow(float x) { return x; }
// A true relation is 1 in a scalar's int, and all ones in a vector's shorts.
HELPER int relation(int x) { return x; }

#define CASTS(N, unused)                                                         \
  HELPER float##N wide(half##N x) { return __builtin_convertvector(x, float##N); } \
  HELPER half##N narrow(float##N x) { return __builtin_convertvector(x, half##N); } \
  HELPER short##N relation(int##N x) { return __builtin_convertvector(x, short##N); }
FOR_VECTORS(CASTS)

#define OF_ONE(N, f) \
  BUILTIN half##N f(half##N x) { return narrow(f(wide(x))); }
#define OF_TWO(N, f) \
  BUILTIN half##N f(half##N x, half##N y) { return narrow(f(wide(x), wide(y))); }
#define OF_THREE(N, f) \
  BUILTIN half##N f(half##N x, half##N y, half##N z) { return narrow(f(wide(x), wide(y), wide(z))); }
#define WITH_INTEGER(N, f) \
  BUILTIN half##N f(half##N x, int##N n) { return narrow(f(wide(x), n)); }

// clang-format off
#define IN_FLOAT(N, unused)                                                                     \
  OF_ONE(N, acos) OF_ONE(N, acosh) OF_ONE(N, acospi) OF_ONE(N, asin) OF_ONE(N, asinh)           \
  OF_ONE(N, asinpi) OF_ONE(N, atan) OF_ONE(N, atanh) OF_ONE(N, atanpi) OF_ONE(N, cbrt)          \
  OF_ONE(N, ceil) OF_ONE(N, cos) OF_ONE(N, cosh) OF_ONE(N, cospi) OF_ONE(N, degrees)            \
  OF_ONE(N, erf) OF_ONE(N, erfc) OF_ONE(N, exp) OF_ONE(N, exp2) OF_ONE(N, exp10)                \
  OF_ONE(N, expm1) OF_ONE(N, floor) OF_ONE(N, lgamma) OF_ONE(N, log) OF_ONE(N, log2)            \
  OF_ONE(N, log10) OF_ONE(N, log1p) OF_ONE(N, logb) OF_ONE(N, radians) OF_ONE(N, rint)          \
  OF_ONE(N, round) OF_ONE(N, rsqrt) OF_ONE(N, sign) OF_ONE(N, sin) OF_ONE(N, sinh)              \
  OF_ONE(N, sinpi) OF_ONE(N, tan) OF_ONE(N, tanh) OF_ONE(N, tanpi) OF_ONE(N, tgamma)            \
  OF_ONE(N, trunc)                                                                              \
  OF_TWO(N, atan2) OF_TWO(N, atan2pi) OF_TWO(N, fdim) OF_TWO(N, fmax) OF_TWO(N, fmin)           \
  OF_TWO(N, fmod) OF_TWO(N, hypot) OF_TWO(N, max) OF_TWO(N, maxmag) OF_TWO(N, min)              \
  OF_TWO(N, minmag) OF_TWO(N, pow) OF_TWO(N, powr) OF_TWO(N, remainder) OF_TWO(N, step)         \
  OF_THREE(N, clamp) OF_THREE(N, mix) OF_THREE(N, smoothstep)                                   \
  WITH_INTEGER(N, ldexp) WITH_INTEGER(N, pown) WITH_INTEGER(N, rootn)
// clang-format on
FOR_WIDTHS(IN_FLOAT)

#define WITH_SCALARS(N, unused)                                                         \
  BUILTIN half##N fmax(half##N x, half y) { return fmax(x, (half##N)y); }               \
  BUILTIN half##N fmin(half##N x, half y) { return fmin(x, (half##N)y); }               \
  BUILTIN half##N max(half##N x, half y) { return max(x, (half##N)y); }                 \
  BUILTIN half##N min(half##N x, half y) { return min(x, (half##N)y); }                 \
  BUILTIN half##N ldexp(half##N x, int n) { return ldexp(x, (int##N)n); }               \
  BUILTIN half##N step(half edge, half##N x) { return step((half##N)edge, x); }         \
  BUILTIN half##N mix(half##N x, half##N y, half a) { return mix(x, y, (half##N)a); }   \
  BUILTIN half##N clamp(half##N x, half low, half high) {                               \
    return clamp(x, (half##N)low, (half##N)high);                                       \
  }                                                                                     \
  BUILTIN half##N smoothstep(half low, half high, half##N x) {                          \
    return smoothstep((half##N)low, (half##N)high, x);                                  \
  }
FOR_VECTORS(WITH_SCALARS)

// The product is exact in float. A sum that is not gets an odd mantissa, so that it rounds to a half
// as the exact one would.
HELPER half fused(half x, half y, half z) {
  const float product = wide(x) * wide(y), addend = z, sum = product + addend;
  const float share = sum - product, lost = (product - (sum - share)) + (addend - share);
  const bool is_inexact = __builtin_fabsf(lost) > 0;
  const uint toward_zero = as_uint(sum) - (is_inexact & ((as_int(lost) ^ as_int(sum)) < 0));
  return as_float(toward_zero | is_inexact);
}

BUILTIN half fma(half x, half y, half z) {
  return ON_NVPTX ? __builtin_elementwise_fma(x, y, z) : fused(x, y, z);
}

#define VECTOR_FMA(N, unused)                                    \
  BUILTIN half##N fma(half##N x, half##N y, half##N z) {         \
    if (ON_NVPTX) return __builtin_elementwise_fma(x, y, z);     \
    return BY_LANE(half, N, fma(x[lane], y[lane], z[lane]));     \
  }
FOR_VECTORS(VECTOR_FMA)

BINARY(half, nextafter) {
  const ushort step = (x < y) == (x > 0) ? 1 : -1;
  const ushort bits = x == 0 ? (as_ushort(y) & 0x8000) | 1 : as_ushort(x) + step;
  const half next = x == y ? y : as_half(bits);
  return ((x != x) | (y != y)) ? x + y : next;
}

#define OTHERS(N, unused)                                                                 \
  BUILTIN half##N fabs(half##N x) { return __builtin_elementwise_abs(x); }                \
  BUILTIN half##N sqrt(half##N x) { return __builtin_elementwise_sqrt(x); }               \
  BUILTIN half##N copysign(half##N x, half##N y) { return __builtin_elementwise_copysign(x, y); } \
  BUILTIN half##N mad(half##N x, half##N y, half##N z) {                                  \
    if (ON_NVPTX) return __builtin_elementwise_fma(x, y, z);                              \
    return narrow(mad(wide(x), wide(y), wide(z)));                                        \
  }                                                                                       \
  BUILTIN half##N nan(ushort##N code) { return as_half##N((ushort##N)(code | (ushort)0x7E00)); } \
  BUILTIN int##N ilogb(half##N x) { return ilogb(wide(x)); }                              \
  BUILTIN half##N fract(half##N x, private half##N* whole) {                              \
    *whole = floor(x);                                                                    \
    float##N unused_whole;                                                                \
    const half##N part = narrow(fract(wide(x), &unused_whole));                           \
    return part == (half)1 ? (half##N)0x1.ffcp-1h : part;                                 \
  }                                                                                       \
  BUILTIN half##N modf(half##N x, private half##N* whole) {                               \
    *whole = trunc(x);                                                                    \
    float##N unused_whole;                                                                \
    return narrow(modf(wide(x), &unused_whole));                                          \
  }                                                                                       \
  BUILTIN half##N sincos(half##N x, private half##N* cosine) {                            \
    float##N wide_cosine;                                                                 \
    const half##N sine = narrow(sincos(wide(x), &wide_cosine));                           \
    *cosine = narrow(wide_cosine);                                                        \
    return sine;                                                                          \
  }                                                                                       \
  BUILTIN half##N frexp(half##N x, private int##N* exponent) {                            \
    return narrow(frexp(wide(x), exponent));                                              \
  }                                                                                       \
  BUILTIN half##N lgamma_r(half##N x, private int##N* sign) {                             \
    return narrow(lgamma_r(wide(x), sign));                                               \
  }                                                                                       \
  BUILTIN half##N remquo(half##N x, half##N y, private int##N* quotient) {                \
    return narrow(remquo(wide(x), wide(y), quotient));                                    \
  }
FOR_WIDTHS(OTHERS)
SECOND_RESULTS(global, half)
SECOND_RESULTS(local, half)
SECOND_RESULTS(generic, half)

// Geometry.

#define GEOMETRY(N)                                                                   \
  BUILTIN half dot(half##N p, half##N q) { return dot(wide(p), wide(q)); }            \
  BUILTIN half length(half##N p) { return length(wide(p)); }                          \
  BUILTIN half distance(half##N p, half##N q) { return distance(wide(p), wide(q)); }  \
  OF_ONE(N, normalize)
GEOMETRY()
GEOMETRY(2)
GEOMETRY(3)
GEOMETRY(4)
OF_TWO(3, cross)
OF_TWO(4, cross)

// Relations.

#define TEST(N, R, f) \
  BUILTIN R f(half##N x) { return relation(f(wide(x))); }
#define COMPARE(N, R, f) \
  BUILTIN R f(half##N x, half##N y) { return relation(f(wide(x), wide(y))); }

// clang-format off
#define RELATIONS(N, R)                                                                    \
  TEST(N, R, isfinite) TEST(N, R, isinf) TEST(N, R, isnan)                                 \
  COMPARE(N, R, isequal) COMPARE(N, R, isnotequal) COMPARE(N, R, islessgreater)            \
  COMPARE(N, R, isgreater) COMPARE(N, R, isgreaterequal) COMPARE(N, R, isless)             \
  COMPARE(N, R, islessequal) COMPARE(N, R, isordered) COMPARE(N, R, isunordered)           \
  BUILTIN R signbit(half##N x) { return as_short##N(x) < (short)0; }                       \
  BUILTIN R isnormal(half##N x) { return (fabs(x) >= HALF_MIN) & (fabs(x) <= HALF_MAX); }
// clang-format on
#define VECTOR_RELATIONS(N, unused) RELATIONS(N, short##N)
RELATIONS(, int)
FOR_VECTORS(VECTOR_RELATIONS)

// What only moves bits.

#define SELECT(N, Mask)                                                 \
  BUILTIN half##N select(half##N x, half##N y, Mask##N mask) {          \
    return as_half##N(select(as_ushort##N(x), as_ushort##N(y), mask));  \
  }
FOR_WIDTHS(SELECT, short)
FOR_WIDTHS(SELECT, ushort)

#define BITS(N, unused)                                                                     \
  BUILTIN half##N bitselect(half##N x, half##N y, half##N mask) {                           \
    return as_half##N(bitselect(as_ushort##N(x), as_ushort##N(y), as_ushort##N(mask)));     \
  }                                                                                         \
  BUILTIN void prefetch(const global half##N* p, size_t count) {                            \
    prefetch((const global ushort##N*)p, count);                                            \
  }
FOR_WIDTHS(BITS)

#define SHUFFLE(N, From)                                                          \
  BUILTIN half##N shuffle(half##From x, ushort##N mask) {                         \
    return as_half##N(shuffle(as_ushort##From(x), mask));                         \
  }                                                                               \
  BUILTIN half##N shuffle2(half##From x, half##From y, ushort##N mask) {          \
    return as_half##N(shuffle2(as_ushort##From(x), as_ushort##From(y), mask));    \
  }
#define SHUFFLES(From) SHUFFLE(2, From) SHUFFLE(4, From) SHUFFLE(8, From) SHUFFLE(16, From)
SHUFFLES(2)
SHUFFLES(4)
SHUFFLES(8)
SHUFFLES(16)

#define LOAD(N, space)                                              \
  BUILTIN half##N vload##N(size_t offset, const space half* p) {    \
    return as_half##N(vload##N(offset, (const space ushort*)p));    \
  }
#define LOAD_AND_STORE(N, space)                                    \
  LOAD(N, space)                                                    \
  BUILTIN void vstore##N(half##N x, size_t offset, space half* p) { \
    vstore##N(as_ushort##N(x), offset, (space ushort*)p);           \
  }
#define ACCESSES(space, unused) FOR_VECTORS(LOAD_AND_STORE, space)
FOR_ALL_SPACES(ACCESSES)
FOR_VECTORS(LOAD, constant)
