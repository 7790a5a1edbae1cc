// Rounds values to the blocks that caches use, as ggml does.
#pragma once

#include "blocks.hpp"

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
#pragma clang fp contract(off)  // Which would break ties otherwise.
  const auto codes = [](Values rounded_up) { return cast<int>(lesser(rounded_up, Format::most)); };
  if constexpr (is_same<Format, IQ4_NL>) {
    return to_levels(values);
  } else if constexpr (is_same<Format, Q8_0>) {
    const float most = fold_lanes(__builtin_elementwise_abs(values), larger);
    return {cast<int>(__builtin_elementwise_rint(values * (most != 0 ? 127 / most : 0))),
            most / 127};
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
