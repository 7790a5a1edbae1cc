// Tensors in host memory, read and written by plain arithmetic. The tests' reference.
#pragma once

#include <functional>
#include <random>

#include <gtest/gtest.h>

#include "ops/tensor.hpp"

namespace plait::test {

using Shape = std::vector<int64_t>;
// It holds every value of every type exactly.
using Exact = long double;

extern const std::vector<ops::Type> real_types;
extern const std::vector<ops::Type> plain_types;  // All but the complex ones.

Exact decode(ops::Type type, uint64_t bits);
// Nearest even. Integers saturate.
uint64_t encode(ops::Type type, Exact value);

void for_each_position(const Shape& shape, const std::function<void(const Shape&)>& visit);

struct HostTensor {
  // Gaps, and a margin after the last element, hold a pattern.
  explicit HostTensor(ops::Tensor description);
  HostTensor(ops::Type type, const Shape& shape);

  uint64_t bits(const Shape& position) const;
  void set_bits(const Shape& position, uint64_t value);
  Exact get(const Shape& position) const { return decode(tensor.type, bits(position)); }
  void set(const Shape& position, Exact value) { set_bits(position, encode(tensor.type, value)); }

  ops::Tensor tensor;
  std::vector<uint8_t> bytes;
};

// Any two NaNs count as equal, and the gaps must be the same too.
testing::AssertionResult are_same(const HostTensor& actual, HostTensor expected);

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  int64_t between(int64_t least, int64_t most) { return least + bits() % (most - least + 1); }
  bool chance(int in) { return bits() % in == 0; }
  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[bits() % choices.size()];
  }
  // With the dimensions in any order, perhaps with pitches, and perhaps with sizes that vary.
  ops::Tensor layout(ops::Type type, const Shape& shape);
  // Reals from -1 to 1, or integers from the whole range of up to 8 bits.
  HostTensor filled(const ops::Tensor& tensor);

 private:
  std::mt19937_64 engine_;
};

std::string describe(const ops::Tensor& tensor);

}  // namespace plait::test
