// Operands as vectors of "words", each of which adds to one lane of a sum in one instruction: a
// real number, or two neighbouring integers of the depth, widened to 16 bits.
#pragma once

#include "product.hpp"

using Words = Vec<Sum, lanes>;
constexpr int word_depth = is_real<Sum> ? 1 : 2;
constexpr int vector_depth = lanes * word_depth;

template <class T, int N>
Vec<T, N> multiply_add(Vec<T, N> a, Vec<T, N> b, Vec<T, N> sums) {
  if constexpr (is_real<T>) {
    return a * b + sums;
  } else {
    const auto widen = [](Vec<T, N> words) { return cast<int>(bits_as<Vec<short, 2 * N>>(words)); };
    const Vec<int, 2 * N> products = widen(a) * widen(b);
    return sums + (shuffle<N>(products, products, [](int lane) { return 2 * lane; }) +
                   shuffle<N>(products, products, [](int lane) { return 2 * lane + 1; }));
  }
}

// The next words of one line, of which `count` elements exist.
Words load_along_depth(const auto& operand, Place at, int count) {
  using Part = Choose<word_depth == 1, Sum, short>;
  return bits_as<Words>(cast<Part>(load<vector_depth>(operand, at, count)));
}

// One word from each of `count` lines, in which the depth ends at `end`.
template <int WordDepth = word_depth>
Words load_across_lines(const auto& operand, Place at, int count, Index end) {
  const auto first = cast<Sum>(load<lanes, Along::Rows>(operand, at, count));
  if constexpr (WordDepth == 1) {
    return first;
  } else {
    ++at.column;
    const auto second = load<lanes, Along::Rows>(operand, at, at.column < end ? count : 0);
    return (first & 0xffff) | cast<Sum>(second) << 16;
  }
}
