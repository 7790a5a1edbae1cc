// Bit fields and integer dot products.
#include "library.h"

// A field may be empty or the whole, and its offset is then any or zero.
#define FIELD_MASK(U) (U)(count < 8 * sizeof(U) ? ((U)1 << count) - 1 : (U)-1)

#define BIT_FIELDS(N, T, S, U)                                                              \
  BUILTIN T##N bitfield_insert(T##N base, T##N field, uint offset, uint count) {            \
    const U mask = FIELD_MASK(U) << offset;                                                 \
    const U##N placed = as_##U##N(field) << offset;                                         \
    return as_##T##N((U##N)((as_##U##N(base) & (U)~mask) | (placed & mask)));               \
  }                                                                                         \
  BUILTIN U##N bitfield_extract_unsigned(T##N base, uint offset, uint count) {              \
    return as_##U##N(base) >> offset & FIELD_MASK(U);                                       \
  }                                                                                         \
  BUILTIN S##N bitfield_extract_signed(T##N base, uint offset, uint count) {                \
    const U mask = FIELD_MASK(U), sign = mask ^ mask >> 1;                                  \
    return as_##S##N((U##N)((bitfield_extract_unsigned(base, offset, count) ^ sign) - sign)); \
  }                                                                                         \
  BUILTIN T##N bit_reverse(T##N x) { return __builtin_elementwise_bitreverse(x); }
#define BOTH_SIGNS(S, U) FOR_WIDTHS(BIT_FIELDS, S, S, U) FOR_WIDTHS(BIT_FIELDS, U, S, U)
BOTH_SIGNS(char, uchar)
BOTH_SIGNS(short, ushort)
BOTH_SIGNS(int, uint)
BOTH_SIGNS(long, ulong)

// The letters say which operand is signed.
#define DOT(R, X, Y, letters, instruction)                                                 \
  PURE int nvptx_dot_##letters(uint, uint, int) __asm("llvm.nvvm.idp4a." instruction);     \
  BUILTIN R dot_4x8packed_##letters##_##R(uint x, uint y) {                                \
    if (ON_NVPTX) return nvptx_dot_##letters(x, y, 0);                                     \
    R sum = 0;                                                                             \
    FOR_LANES(4) sum += (X)(x >> 8 * lane) * (Y)(y >> 8 * lane);                           \
    return sum;                                                                            \
  }                                                                                        \
  BUILTIN R dot_acc_sat_4x8packed_##letters##_##R(uint x, uint y, R sum) {                 \
    return __builtin_elementwise_add_sat(dot_4x8packed_##letters##_##R(x, y), sum);        \
  }                                                                                        \
  BUILTIN R dot(X##4 x, Y##4 y) { return dot_4x8packed_##letters##_##R(as_uint(x), as_uint(y)); } \
  BUILTIN R dot_acc_sat(X##4 x, Y##4 y, R sum) {                                           \
    return dot_acc_sat_4x8packed_##letters##_##R(as_uint(x), as_uint(y), sum);             \
  }
DOT(uint, uchar, uchar, uu, "u.u")
DOT(int, char, char, ss, "s.s")
DOT(int, uchar, char, us, "u.s")
DOT(int, char, uchar, su, "s.u")
