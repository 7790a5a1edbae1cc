// Arithmetic on counts, which operations keep signed.
#pragma once

#include <bit>
#include <cstdint>

namespace plait::ops {

// How many pieces of a size cover a length.
constexpr int64_t pieces(int64_t length, int64_t size) {
  return (length + size - 1) / size;
}

constexpr int64_t padded(int64_t length, int64_t multiple) {
  return pieces(length, multiple) * multiple;
}

// The least power of two that reaches `count`, but no more than `most`.
constexpr int fitting_power(int64_t count, int most) {
  return count >= most ? most : static_cast<int>(std::bit_ceil(static_cast<uint64_t>(count)));
}

}  // namespace plait::ops
