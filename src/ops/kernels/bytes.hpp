// Arithmetic on the four bytes of each lane, with the processor's instructions where it has them.
#pragma once

#include "vectors.hpp"

// Vectors of 32 bytes mean AVX2, and those of 64 AVX-512.
namespace x86 {

template <int N>
using Chars = Vec<signed char, N>;

Chars<16> look_up(Chars<16>, Chars<16>) __asm("llvm.x86.ssse3.pshuf.b.128");
Chars<32> look_up(Chars<32>, Chars<32>) __asm("llvm.x86.avx2.pshuf.b");
Chars<64> look_up(Chars<64>, Chars<64>) __asm("llvm.x86.avx512.pshuf.b.512");
// The bytes of the first factor are unsigned.
Vec<short, 16> dot_pairs(Chars<32>, Chars<32>) __asm("llvm.x86.avx2.pmadd.ub.sw");
Vec<short, 32> dot_pairs(Chars<64>, Chars<64>) __asm("llvm.x86.avx512.pmaddubs.w.512");
Vec<int, 8> dot_pairs(Vec<short, 16>, Vec<short, 16>) __asm("llvm.x86.avx2.pmadd.wd");
Vec<int, 16> dot_pairs(Vec<short, 32>, Vec<short, 32>) __asm("llvm.x86.avx512.pmaddw.d.512");
Vec<int, 8> add_quads(Vec<int, 8>, Chars<32>, Chars<32>) __asm("llvm.x86.avx512.vpdpbusd.256");
Vec<int, 16> add_quads(Vec<int, 16>, Chars<64>, Chars<64>) __asm("llvm.x86.avx512.vpdpbusd.512");
Chars<32> apply_signs(Chars<32>, Chars<32>) __asm("llvm.x86.avx2.psign.b");

inline Chars<64> apply_signs(Chars<64> value, Chars<64> signs) {
  return signs < Chars<64>(0) ? -value : value;
}

}  // namespace x86

constexpr uint in_each_byte(uint value) {
  return value * 0x01010101;
}

// Replaces each byte, which is below 16, by that entry of the table.
template <int... Entry, int N>
Vec<uint, N> look_up(Vec<uint, N> indices) {
  static constexpr Vec<uchar, 16> table{Entry...};
  if constexpr (target::vector_bytes >= 32 && N >= 4) {
    const auto repeated = shuffle<4 * N>(table, table, [](int lane) { return lane % 16; });
    using Chars = x86::Chars<4 * N>;
    return bits_as<Vec<uint, N>>(x86::look_up(bits_as<Chars>(repeated), bits_as<Chars>(indices)));
  } else if constexpr (target::sm != 0) {
    const auto pick = [](uint low, uint high, uint nibbles) {
      uint bytes;
      asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(low), "r"(high), "r"(nibbles));
      return bytes;
    };
    const auto words = bits_as<Vec<uint, 4>>(table);
    UNROLLED(lane, N) {
      const uint nibbles = pick(indices[lane] | indices[lane] >> 4, 0, 0x4420);
      indices[lane] =
          pick(pick(words[0], words[1], nibbles & 0x7777),
               pick(words[2], words[3], nibbles & 0x7777), 0x3210 | (nibbles & 0x8888) >> 1);
    }
    return indices;
  } else {
    const auto halves = bits_as<Vec<ulong, 2>>(table);
    Vec<uint, N> entries = 0;
    UNROLLED(byte, 4) {
      const Vec<ulong, N> index = cast<ulong>(indices >> 8 * byte) & 15;
      const auto half = index < 8 ? Vec<ulong, N>(halves[0]) : Vec<ulong, N>(halves[1]);
      entries |= (cast<uint>(half >> index % 8 * 8) & 255) << 8 * byte;
    }
    return entries;
  }
}
