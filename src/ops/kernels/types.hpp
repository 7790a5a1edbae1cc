// The types of a tensor's elements. Each has the `Bits` that lie in memory, `decode` to a C++ type
// that holds them exactly, and `encode` from any, which rounds once, to nearest even.
#pragma once

#include "vectors.hpp"

template <class T, int Width>
struct Integer {
  using Bits = T;
  static constexpr int width = Width;
  static constexpr bool is_signed = __is_signed(T);
  static constexpr ulong most = ~0UL >> (64 - Width + is_signed);
  static constexpr long least = is_signed ? ~most : 0;

  template <int N>
  static Vec<T, N> decode(Vec<T, N> bits) {
    constexpr T spare = 8 * sizeof(T) - Width;
    return (bits << spare) >> spare;
  }

  // Saturates. NaN becomes zero.
  template <class From, int N>
  static Vec<T, N> encode(Vec<From, N> value) {
    if constexpr (!is_real<From>) {
      using Whole = Integer<From, 8 * sizeof(From)>;
      return cast<T>(lesser(greater(value, max(least, Whole::least)), min(most, Whole::most)));
    } else {
      value = greater(value == value ? __builtin_elementwise_rint(value) : From(0), least);
      if constexpr (Width < 32) {
        return cast<T>(cast<int>(lesser(value, most)));
      } else {
        // The greatest integer may round up as a float, to one that does not convert.
        const auto is_beyond = value >= static_cast<From>(most);
        return cast<T>(is_beyond ? From(0) : value) | (cast<T>(is_beyond) & static_cast<T>(most));
      }
    }
  }
};

template <class T>
struct Real {
  using Bits = T;
  static constexpr int width = 8 * sizeof(T);

  template <int N>
  static Vec<T, N> decode(Vec<T, N> bits) {
    return bits;
  }

  template <class From, int N>
  static Vec<T, N> encode(Vec<From, N> value) {
    return cast<T>(value);
  }
};

// A float that rounds to a narrower type as `value` would: if inexact, it has an odd mantissa.
template <class From, int N>
Vec<float, N> to_odd_float(Vec<From, N> value) {
  if constexpr (is_same<From, double>) {
    const Vec<float, N> nearest = cast<float>(value);
    const Vec<double, N> back = cast<double>(nearest);
    const auto went_up = __builtin_elementwise_abs(back) > __builtin_elementwise_abs(value);
    const Vec<int, N> toward_zero = bits_as<Vec<int, N>>(nearest) + cast<int>(went_up);
    return bits_as<Vec<float, N>>(toward_zero | (cast<int>(back != value) & 1));
  } else if constexpr (is_same<From, float> || sizeof(From) <= 2) {
    return cast<float>(value);
  } else if constexpr (sizeof(From) == 4) {
    return to_odd_float(cast<double>(value));
  } else {
    constexpr From low = 0x7ff;  // The bits that a double may lack.
    const Vec<From, N> odd = (value | ((value & low) + low)) & ~low;
    const auto is_exact = __builtin_elementwise_abs(cast<double>(value)) < 0x1p53;
    return to_odd_float(cast<double>(is_exact ? value : odd));
  }
}

struct F16 {
  using Bits = ushort;
  static constexpr int width = 16;

  template <int N>
  static Vec<float, N> decode(Vec<ushort, N> bits) {
    return cast<float>(bits_as<Vec<_Float16, N>>(bits));
  }

  template <class From, int N>
  static Vec<ushort, N> encode(Vec<From, N> value) {
    return bits_as<Vec<ushort, N>>(cast<_Float16>(to_odd_float(value)));
  }
};

struct BF16 {
  using Bits = ushort;
  static constexpr int width = 16;

  template <int N>
  static Vec<float, N> decode(Vec<ushort, N> bits) {
    return bits_as<Vec<float, N>>(cast<uint>(bits) << 16U);
  }

  template <class From, int N>
  static Vec<ushort, N> encode(Vec<From, N> value) {
    const Vec<float, N> real = to_odd_float(value);
    if constexpr (target::sm >= 80 && N > 1) {
      Vec<uint, N / 2> pairs;
      UNROLLED(i, N / 2) {
        uint pair;
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "r"(real[2 * i + 1]), "r"(real[2 * i]));
        pairs[i] = pair;
      }
      return bits_as<Vec<ushort, N>>(pairs);
    }
    const auto bits = bits_as<Vec<uint, N>>(real);
    const auto rounded = bits + 0x7fffU + (bits >> 16U & 1U);
    return cast<ushort>((real == real ? rounded : bits | 0x400000U) >> 16U);
  }
};

// Codes above `Infinity` are NaN. `Overflow` is the code for finite values that are too large.
template <uint Mantissa, uint Infinity, uint Overflow>
struct Float8 {
  using Bits = uchar;
  static constexpr int width = 8;
  static constexpr uint bias = (1 << (6 - Mantissa)) - 1;
  static constexpr uint nan = 0x7f;

  template <int N>
  static Vec<float, N> decode(Vec<uchar, N> bits) {
    const Vec<ushort, N> wide = cast<ushort>(bits);
    if constexpr (bias == 15) return F16::decode(wide << ushort{8});
    // As a half, the exponent has one more bit and a larger bias.
    const Vec<ushort, N> size = wide & ushort{nan};
    const Vec<ushort, N> half = size == ushort{nan} ? Vec<ushort, N>(0x7e00) : size << ushort{7};
    return F16::decode(half | ((wide ^ size) << ushort{8})) * float{1 << (15 - bias)};
  }

  template <class From, int N>
  static Vec<uchar, N> encode(Vec<From, N> value) {
    using Words = Vec<int, N>;
    using Reals = Vec<float, N>;
    constexpr int infinity = 0x7f800000;
    constexpr int least_exponent = (128 - bias) << 23;
    constexpr int overflow = ((127 - bias) << 23) + (Overflow << (23 - Mantissa));
    const auto bits = bits_as<Words>(to_odd_float(value));
    const Words size = bits & 0x7fffffff;
    const Words finite = lesser(size, overflow);
    const Words exponent = greater(finite & infinity, least_exponent);
    // Adding this power of two leaves the mantissa in the low bits, rounded.
    const Words rounder = exponent + ((23 - Mantissa) << 23);
    const Words sum = bits_as<Words>(bits_as<Reals>(finite) + bits_as<Reals>(rounder));
    const Words code = (sum & 31) + ((exponent - least_exponent) >> (23 - Mantissa));
    const Words is_nan = size > infinity - (Infinity == nan);
    return bits_as<Vec<uchar, N>>(cast<signed char>(code | (is_nan & nan) | (bits >> 31 & -128)));
  }
};

using U4 = Integer<uchar, 4>;
using U8 = Integer<uchar, 8>;
using U16 = Integer<ushort, 16>;
using U32 = Integer<uint, 32>;
using U64 = Integer<ulong, 64>;
using I4 = Integer<signed char, 4>;
using I8 = Integer<signed char, 8>;
using I16 = Integer<short, 16>;
using I32 = Integer<int, 32>;
using I64 = Integer<long, 64>;
using F8E4M3 = Float8<3, 0x7f, 0x7e>;  // It has no infinity.
using F8E5M2 = Float8<2, 0x7c, 0x7c>;
using F32 = Real<float>;
using F64 = Real<double>;
