// Reads quantized blocks where they lie in rows or in panels (ops/panels.hpp).
#pragma once

#include "blocks_rare.hpp"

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
  static constexpr int first_word = Format::has_rest_last ? 0 : Format::bytes % 4;

  Vec<uint, 1> word(uint i) const {
    if constexpr (Format::is_in_panels) return PanelBlock<Format, 1>{start, lane}.word(i);
    return read<uint, 1, alignment>(start + first_word + 4 * i);
  }
  Vec<uint, 1> rest() const {
    if constexpr (Format::is_in_panels) return PanelBlock<Format, 1>{start, lane}.rest();
    const int offset = Format::has_rest_last ? Format::bytes / 4 * 4 : 0;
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
  if constexpr (N > 4 * Format::most_quads) {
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
