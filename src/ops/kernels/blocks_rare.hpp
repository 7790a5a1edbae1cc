// Further quantized types (see blocks.hpp), which decode one quad at a time.
#pragma once

#include "blocks.hpp"

// The generated text defines those that a kernel needs: see ops/codebooks.hpp.
template <class Format>
constexpr uint codebook[1] = {};

template <int Size, int Bytes, int Group, int Zero, int Most, bool HasRestLast = false>
struct QuadBlocks : Blocks<Size, Bytes, Group, Zero, Most> {
  static constexpr int most_quads = 1;
  static constexpr bool has_rest_last = HasRestLast;

 protected:
  // The n-th of the fields that fill the words from `first_word` on.
  static auto item(const auto& block, uint first_word, uint width, uint n) {
    return QuadBlocks::field(block.word(first_word + n / (32 / width)), width, n % (32 / width));
  }
  static auto bit_in_each_byte(auto nibble) { return nibble * 0x00204081 & in_each_byte(1); }
  template <class Format, int N>
  static Vec<uint, N> entries(Vec<uint, N> indices) {
    UNROLLED(lane, N) indices[lane] = codebook<Format>[indices[lane]];
    return indices;
  }
  static auto with_signs(auto sizes, auto nibble) {
    return in_each_byte(Zero) + sizes - 2 * (sizes & bit_in_each_byte(nibble) * 255);
  }
  // An even number of eight elements is negative, so seven signs give the last.
  static auto implied_signs(auto seven, uint quad) {
    return QuadBlocks::field(seven | __builtin_elementwise_popcount(seven) << 7, 4, quad % 2);
  }
  static auto odd_multiple(auto scale, auto n) { return scale * QuadBlocks::real(2 * n + 1); }
};

struct Q1_0 : QuadBlocks<128, 18, 32, 1, 2> {
  static auto codes(const auto& block, uint quad) {
    return 2 * bit_in_each_byte(item(block, 0, 4, quad));
  }
  static auto scale(const auto& block, uint /*group*/) { return half(block.rest()); }
};

struct Q2_0 : QuadBlocks<64, 18, 32, 1, 3> {
  static auto codes(const auto& block, uint quad) {
    const auto halves = item(block, 0, 8, quad) * 0x1001;
    return (halves | halves << 6) & in_each_byte(3);
  }
  static auto scale(const auto& block, uint /*group*/) { return half(block.rest()); }
};

// A byte is a fraction with five ternary digits, which belong to elements 32, 16 or 4 apart.
struct TQ1_0 : QuadBlocks<256, 54, 32, 1, 2, true> {
  static auto codes(const auto& block, uint quad) {
    const auto bytes = block.word(quad < 40 ? quad % 8 : quad < 60 ? 8 + quad % 4 : 12);
    const uint digit = quad < 40 ? quad / 8 : quad < 60 ? quad / 4 - 10 : quad - 60;
    const uint power_of_3 = 0x511b090301 >> 8 * digit & 255;
    constexpr uint even = 0x00ff00ff;
    const auto tripled = [&](auto pair) { return ((pair & even) * power_of_3 & even) * 3 & ~even; };
    return tripled(bytes) >> 8 | tripled(bytes >> 8);
  }
  static auto scale(const auto& block, uint /*group*/) { return half(block.rest()); }
};

struct TQ2_0 : Blocks<256, 66, 32, 1, 3, 128> {
  static constexpr bool has_rest_last = true;

  static auto codes(const auto& block, uint quad) { return striped(block, 0, 2, quad); }
  static auto scale(const auto& block, uint /*group*/) { return half(block.rest()); }
};

struct NVFP4 : QuadBlocks<64, 36, 16, 16, 28> {
  static auto codes(const auto& block, uint quad) {
    return DoubledE2M1::codes<zero>(
        fields(block.word(1 + quad / 4 * 2 + quad % 2), 4, quad / 2 % 2));
  }
  // As a half, an E4M3 number is 256 times too small. Its NaN counts as zero.
  static auto scale(const auto& block, uint group) {
    const auto e4m3 = item(block, 0, 8, group);
    return half((e4m3 == 127 ? 0 : e4m3 & 127) << 7) * 128;
  }
};

struct IQ2_XXS : QuadBlocks<256, 66, 32, 64, 127> {
  static auto codes(const auto& block, uint quad) {
    const auto index = field(block.word(quad / 8 * 2), 8, quad / 2 % 4);
    const auto seven = field(block.word(quad / 8 * 2 + 1), 7, quad / 2 % 4);
    return with_signs(entries<IQ2_XXS>(2 * index + quad % 2), implied_signs(seven, quad));
  }
  static auto scale(const auto& block, uint group) {
    return odd_multiple(half(block.rest()) / 8, block.word(2 * group + 1) >> 28);
  }
};

struct IQ2_XS : QuadBlocks<256, 74, 16, 64, 127> {
  static auto codes(const auto& block, uint quad) {
    const auto both = item(block, 0, 16, quad / 2);
    return with_signs(entries<IQ2_XS>(2 * (both & 511) + quad % 2), implied_signs(both >> 9, quad));
  }
  static auto scale(const auto& block, uint group) {
    return odd_multiple(half(block.rest()) / 8, item(block, 16, 4, group));
  }
};

struct IQ2_S : QuadBlocks<256, 82, 16, 64, 127> {
  static auto codes(const auto& block, uint quad) {
    const auto index = item(block, 0, 8, quad / 2) | item(block, 16, 2, quad / 2) << 8;
    return with_signs(entries<IQ2_S>(2 * index + quad % 2), item(block, 8, 4, quad));
  }
  static auto scale(const auto& block, uint group) {
    return odd_multiple(half(block.rest()) / 8, item(block, 18, 4, group));
  }
};

struct IQ3_XXS : QuadBlocks<256, 98, 32, 64, 127> {
  static auto codes(const auto& block, uint quad) {
    const auto seven = field(block.word(16 + quad / 8), 7, quad / 2 % 4);
    return with_signs(entries<IQ3_XXS>(item(block, 0, 8, quad)), implied_signs(seven, quad));
  }
  static auto scale(const auto& block, uint group) {
    return odd_multiple(half(block.rest()) / 4, block.word(16 + group) >> 28);
  }
};

struct IQ3_S : QuadBlocks<256, 110, 32, 16, 31> {
  static auto codes(const auto& block, uint quad) {
    const auto index = item(block, 0, 8, quad) | item(block, 16, 1, quad) << 8;
    return with_signs(entries<IQ3_S>(index), item(block, 18, 4, quad));
  }
  static auto scale(const auto& block, uint group) {
    return odd_multiple(half(block.rest()), item(block, 26, 4, group));
  }
};

// Codes count eighths. The codebook has them an eighth above -1, 0 and 1; a bit moves them below.
struct IQ1_S : QuadBlocks<256, 50, 32, 16, 25> {
  static auto codes(const auto& block, uint quad) {
    const auto shared = item(block, 8, 16, quad / 8);
    const auto index = item(block, 0, 8, quad / 2) | field(shared, 3, quad / 2 % 4) << 8;
    return entries<IQ1_S>(2 * index + quad % 2) - (shared >> 15) * in_each_byte(2);
  }
  static auto scale(const auto& block, uint group) {
    return odd_multiple(half(block.rest()) / 8, field(item(block, 8, 16, group), 3, 4));
  }
};

struct IQ1_M : QuadBlocks<256, 56, 16, 16, 25> {
  static auto codes(const auto& block, uint quad) {
    const auto high = item(block, 8, 4, quad / 2);
    const auto index = item(block, 0, 8, quad / 2) | (high & 7) << 8;
    return entries<IQ1_M>(2 * index + quad % 2) - (high >> 3) * in_each_byte(2);
  }
  static auto scale(const auto& block, uint group) {
    const auto nibble = [&](uint n) { return item(block, 12, 4, 4 * n + 3) << 4 * n; };
    return odd_multiple(half(nibble(0) | nibble(1) | nibble(2) | nibble(3)) / 8,
                        field(item(block, 12, 16, group / 4), 3, group % 4));
  }
};
