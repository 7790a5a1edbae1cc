// Reads quantized blocks where they lie in rows or in panels (ops/panels.hpp), and writes them.
#pragma once

#include "blocks.hpp"

constexpr int panel_height = 16;

template <class T, int N, int Alignment>
Vec<T, N> read(const GLOBAL uchar* address) {
  using Aligned [[gnu::aligned(Alignment)]] = Vec<T, N>;
  return *reinterpret_cast<const GLOBAL Aligned*>(address);
}

template <class Format>
using RestOf = Choose<Format::bytes % 2 == 0, ushort, uchar>;

// The blocks of N neighbouring rows of a panel, from its row `lane`.
template <class Format, int N>
struct PanelBlock {
  static constexpr int rest_bytes = sizeof(RestOf<Format>);

  Vec<uint, N> word(uint i) const {
    return read<uint, N, min(4 * N, 16)>(start + 4 * lane + 4L * panel_height * i);
  }
  Vec<uint, N> rest() const {
    return cast<uint>(read<RestOf<Format>, N, min(rest_bytes * N, 16)>(
        start + rest_bytes * lane + Format::bytes / 4 * 4 * panel_height));
  }
  Vec<uint, N> quads(uint i) const { return word(i); }
  Vec<uint, N> nibbles(uint i, uint n) const { return word(i) >> 4 * n; }

  const GLOBAL uchar* start;
  Index lane;
};

// One block, of which N neighbouring quads are wanted.
template <class Format, int N>
struct LoneBlock {
  static constexpr int alignment = sizeof(RestOf<Format>);
  static constexpr int first_word = Format::size == 32 ? Format::bytes % 4 : 0;

  Vec<uint, 1> word(uint i) const {
    if constexpr (Format::is_in_panels) return PanelBlock<Format, 1>{start, lane}.word(i);
    return read<uint, 1, alignment>(start + first_word + 4 * i);
  }
  Vec<uint, 1> rest() const {
    if constexpr (Format::is_in_panels) return PanelBlock<Format, 1>{start, lane}.rest();
    const int offset = first_word == 0 ? Format::bytes / 4 * 4 : 0;
    return cast<uint>(read<RestOf<Format>, 1, alignment>(start + offset));
  }
  Vec<uint, N> quads(uint i) const {
    if constexpr (!Format::is_in_panels)
      return read<uint, N, alignment>(start + first_word + 4 * i);
    Vec<uint, N> words;
    UNROLLED(k, N) words[k] = word(i + k)[0];
    return words;
  }
  Vec<uint, N> nibbles(uint i, uint n) const {
    return Vec<uint, N>(word(i)[0]) >> 4 * (n + lane_numbers<uint, N>());
  }

  const GLOBAL uchar* start;
  Index lane;
};

// The N elements from `first`, a multiple of N.
template <class Format, int N>
Vec<float, N> decode_run(const GLOBAL uchar* start, Index lane, uint first) {
  if constexpr (N > 16) {
    return join(decode_run<Format, N / 2>(start, lane, first),
                decode_run<Format, N / 2>(start, lane, first + N / 2));
  } else {
    const LoneBlock<Format, N / 4> block{start, lane};
    const uint group = first / Format::group;
    const auto codes = cast<int>(bits_as<Vec<uchar, N>>(Format::codes(block, first / 4)));
    const Vec<float, N> values = cast<float>(codes - Format::zero) * Format::scale(block, group)[0];
    if constexpr (Format::has_minimum) return values + Format::minimum(block, group)[0];
    return values;
  }
}

namespace encoding {

using Values = Vec<float, 32>;

struct Coded {
  Vec<int, 32> codes;
  float scale;
  float minimum = 0;
};

inline float inverse(float scale) {
  return scale != 0 ? 1 / scale : 0;
}

// The first of the values that lie furthest from zero.
inline float extreme(Values values) {
  const Values sizes = __builtin_elementwise_abs(values);
  const Vec<int, 32> order = -lane_numbers<int, 32>();
  const int first = fold_lanes(sizes == fold_lanes(sizes, larger) ? order : -32, larger);
  return sum_of_lanes(order == first ? values : 0);
}

// The nearest levels for a scale that fits the extreme, and then the best scale for those.
inline Coded to_levels(Values values) {
  const float furthest = extreme(values);
  if (__builtin_fabsf(furthest) < 1e-15F) return {};
  const Values scaled = values * inverse(furthest / NonLinear::values[0]);
  Vec<int, 32> codes = 0;
  Values levels = NonLinear::values[0];
#pragma nounroll
  for (int code = 1; code < 16; ++code) {
    const float level = NonLinear::values[code];
    const auto reaches = scaled >= (NonLinear::values[code - 1] + level) / 2;
    codes -= reaches;
    levels = reaches ? level : levels;
  }
  const Values weighted = values * values * levels;
  return {codes, sum_of_lanes(weighted * values) * inverse(sum_of_lanes(weighted * levels))};
}

template <class Format>
Coded to_codes(Values values) {
  const auto codes = [](Values rounded_up) { return cast<int>(lesser(rounded_up, Format::most)); };
  if constexpr (is_same<Format, IQ4_NL>) {
    return to_levels(values);
  } else if constexpr (is_same<Format, Q8_0>) {
    const float scale = fold_lanes(__builtin_elementwise_abs(values), larger) / 127;
    return {cast<int>(__builtin_elementwise_rint(values * inverse(scale))), scale};
  } else if constexpr (Format::has_minimum) {
    const float least = -fold_lanes(-values, larger);
    const float scale = (fold_lanes(values, larger) - least) / Format::most;
    return {codes((values - least) * inverse(scale) + 0.5F), scale, least};
  } else {
    const float scale = extreme(values) / -Format::zero;
    return {codes(values * inverse(scale) + (Format::zero + 0.5F)), scale};
  }
}

}  // namespace encoding

// For the types of 32 elements with a half for a scale.
template <class Format>
void encode_block(GLOBAL uchar* to, Vec<float, 32> values) {
  const auto append = [&]<class T, int N>(Vec<T, N> part) {
    using Aligned [[gnu::aligned(2)]] = Vec<T, N>;
    *reinterpret_cast<GLOBAL Aligned*>(to) = part;
    to += sizeof(part);
  };
  const auto [codes, scale, minimum] = encoding::to_codes<Format>(values);
  append(F16::encode(Vec<float, 1>(scale)));
  if constexpr (Format::has_minimum) append(F16::encode(Vec<float, 1>(minimum)));
  if constexpr (Format::most == 31) {
    append(Vec<uint, 1>(sum_of_lanes(cast<uint>(codes >> 4 & 1) << lane_numbers<uint, 32>())));
  }
  if constexpr (is_same<Format, Q8_0>) {
    append(cast<uchar>(codes));
  } else {
    append(cast<uchar>((slice<0, 16>(codes) & 15) | slice<16, 16>(codes) << 4));
  }
}
