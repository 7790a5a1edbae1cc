// The quantized types. An element is scale * (code - zero) + minimum, where a `group` of neighbours
// shares the scale and the minimum. Codes come in "quads": four neighbours in a word's bytes.
//
// Each type decodes from a `block` that may stand for one, or for those of several rows:
//   word(i)        the i-th of its whole words
//   rest()         the one or two bytes that it has besides
//   quads(i)       as `word`, but a reader of one block adds the next words in further lanes
//   nibbles(i, n)  word i from its n-th nibble on, and likewise from the next nibbles
#pragma once

#include "bytes.hpp"
#include "types.hpp"

// No code exceeds `Most`. A `Step` of elements uses all bits of the words that hold its codes.
template <int Size, int Bytes, int Group, int Zero, int Most, int Step = 32>
struct Blocks {
  using Bits = uchar;
  static constexpr int size = Size, bytes = Bytes, group = Group, zero = Zero, most = Most;
  static constexpr int step = Step;
  static constexpr bool has_minimum = Zero == 0;
  static constexpr int most_quads = 4;  // That `codes` takes of one block at once.
  static constexpr bool has_rest_last = false;
  static constexpr bool is_in_panels = false;

  template <int N>
  static Vec<float, N> decode(Vec<float, N> values) {
    return values;
  }
  template <class From, int N>
  static Vec<float, N> encode(Vec<From, N> values) {
    return cast<float>(values);
  }

 protected:
  // The n-th field of each byte, moved up by `place` bits.
  static auto fields(auto words, uint width, uint n, uint place = 0) {
    return __builtin_elementwise_fshr(words, words, decltype(words)(width * n - place)) &
           in_each_byte(((1 << width) - 1) << place);
  }
  static auto field(auto words, uint width, uint n) {
    return words >> width * n & (1 << width) - 1;
  }
  static auto half(auto words, uint n = 0) { return F16::decode(cast<ushort>(words >> 16 * n)); }
  static auto real(auto words) { return cast<float>(cast<int>(words)); }
  // Of 32 elements in four words, the first 16 are the low nibbles.
  static auto nibbles_of_32(const auto& block, uint first_word, uint quad) {
    return fields(block.quads(first_word + quad % 4), 4, quad / 4 % 2);
  }
  static auto fifth_bits(const auto& block, uint word, uint quad) {
    return (block.nibbles(word, quad) & 15) * 0x02040810 & in_each_byte(16);
  }
  // Each 32 bytes hold the next fields of 32 elements, until they are full.
  static auto striped(const auto& block, uint first_word, uint width, uint quad, uint place = 0) {
    const uint stripes = 8 / width;
    return fields(block.quads(first_word + quad / 8 / stripes * 8 + quad % 8), width,
                  quad / 8 % stripes, place);
  }
};

template <class Format>
struct InPanels : Format {
  static constexpr bool is_in_panels = true;
};

struct Q4_0 : Blocks<32, 18, 32, 8, 15> {
  static auto codes(const auto& block, uint quad) { return nibbles_of_32(block, 0, quad); }
  static auto scale(const auto& block, uint /*group*/) { return half(block.rest()); }
};

struct Q4_1 : Blocks<32, 20, 32, 0, 15> {
  static auto codes(const auto& block, uint quad) { return nibbles_of_32(block, 1, quad); }
  static auto scale(const auto& block, uint /*group*/) { return half(block.word(0)); }
  static auto minimum(const auto& block, uint /*group*/) { return half(block.word(0), 1); }
};

struct Q5_0 : Blocks<32, 22, 32, 16, 31> {
  static auto codes(const auto& block, uint quad) {
    return nibbles_of_32(block, 1, quad) | fifth_bits(block, 0, quad);
  }
  static auto scale(const auto& block, uint /*group*/) { return half(block.rest()); }
};

struct Q5_1 : Blocks<32, 24, 32, 0, 31> {
  static auto codes(const auto& block, uint quad) {
    return nibbles_of_32(block, 2, quad) | fifth_bits(block, 1, quad);
  }
  static auto scale(const auto& block, uint /*group*/) { return half(block.word(0)); }
  static auto minimum(const auto& block, uint /*group*/) { return half(block.word(0), 1); }
};

struct Q8_0 : Blocks<32, 34, 32, 128, 255> {
  static auto codes(const auto& block, uint quad) { return block.quads(quad) ^ in_each_byte(128); }
  static auto scale(const auto& block, uint /*group*/) { return half(block.rest()); }
};

template <int... Level>
struct Levels {
  static constexpr int values[] = {Level...};

  template <int Zero>
  static auto codes(auto nibbles) {
    return look_up<(Level + Zero)...>(nibbles);
  }
};

using NonLinear = Levels<-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113>;
using DoubledE2M1 = Levels<0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12>;

struct IQ4_NL : Blocks<32, 18, 32, 128, 255> {
  static auto codes(const auto& block, uint quad) {
    return NonLinear::codes<zero>(nibbles_of_32(block, 0, quad));
  }
  static auto scale(const auto& block, uint /*group*/) { return half(block.rest()); }
};

// The levels are twice the E2M1 numbers, so the scale is half the E8M0 one.
struct MXFP4 : Blocks<32, 17, 32, 16, 28> {
  static auto codes(const auto& block, uint quad) {
    return DoubledE2M1::codes<zero>(nibbles_of_32(block, 0, quad));
  }
  static auto scale(const auto& block, uint /*group*/) {
    const auto exponent = block.rest();
    return bits_as<decltype(real(exponent))>(exponent < 2 ? (exponent + 1) << 21
                                                          : (exponent - 1) << 23);
  }
};

struct Q2_K : Blocks<256, 84, 16, 0, 3, 128> {
  static auto codes(const auto& block, uint quad) { return striped(block, 4, 2, quad); }
  static auto scale(const auto& block, uint group) {
    return half(block.word(20)) * real(field(block.word(group / 4), 4, group % 4 * 2));
  }
  static auto minimum(const auto& block, uint group) {
    return -half(block.word(20), 1) * real(field(block.word(group / 4), 4, group % 4 * 2 + 1));
  }
};

struct Q3_K : Blocks<256, 110, 16, 4, 7, 128> {
  static constexpr bool has_rest_last = true;

  static auto codes(const auto& block, uint quad) {
    return striped(block, 8, 2, quad) | striped(block, 0, 1, quad, 2);
  }
  static auto scale(const auto& block, uint group) {
    const auto bytes = fields(block.word(24 + group / 4 % 2), 4, group / 8) |
                       fields(block.word(26), 2, group / 4, 4);
    return half(block.rest()) * real(field(bytes, 8, group % 4) - 32);
  }
};

// Eight scales and minima of six bits. The last four keep their high bits above the first four.
template <int Bytes, int Most>
struct SixBitScales : Blocks<256, Bytes, 32, 0, Most, 64> {
  static auto factor(const auto& block, uint group, uint which) {
    using Base = SixBitScales;
    const auto first = block.word(1 + which);
    const auto last = Base::fields(block.word(3), 4, which) | Base::fields(first, 2, 3, 4);
    return Base::half(block.word(0), which) *
           Base::real((group < 4 ? first : last) >> group % 4 * 8 & 63);
  }
  static auto scale(const auto& block, uint group) { return factor(block, group, 0); }
  static auto minimum(const auto& block, uint group) { return -factor(block, group, 1); }
};

struct Q4_K : SixBitScales<144, 15> {
  static auto codes(const auto& block, uint quad) { return striped(block, 4, 4, quad); }
};

struct Q5_K : SixBitScales<176, 31> {
  static auto codes(const auto& block, uint quad) {
    return striped(block, 12, 4, quad) | striped(block, 4, 1, quad, 4);
  }
};

struct Q6_K : Blocks<256, 210, 16, 32, 63, 128> {
  static constexpr bool has_rest_last = true;

  static auto codes(const auto& block, uint quad) {
    return fields(block.quads(quad / 32 * 16 + quad % 16), 4, quad / 16 % 2) |
           striped(block, 32, 2, quad, 4);
  }
  static auto scale(const auto& block, uint group) {
    const auto signed_byte = cast<int>(block.word(48 + group / 4) << (24 - group % 4 * 8)) >> 24;
    return half(block.rest()) * real(signed_byte);
  }
};

struct IQ4_XS : Blocks<256, 136, 32, 128, 255> {
  static auto codes(const auto& block, uint quad) {
    return NonLinear::codes<zero>(nibbles_of_32(block, 2 + quad / 8 * 4, quad));
  }
  static auto scale(const auto& block, uint group) {
    const auto factor = field(block.word(1), 4, group) | field(block.word(0), 2, 8 + group) << 4;
    return half(block.word(0)) * real(factor - 32);
  }
};
