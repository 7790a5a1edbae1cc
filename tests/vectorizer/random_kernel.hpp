#pragma once

#include <string>

#include "device/commands.hpp"

namespace plait::test {

// A kernel with no race and no undefined behaviour, so that all devices must agree on its output:
//   kernel void k(global const uint* in, global uint* out, global uint* sums, uint a, uint b)
struct RandomKernel {
  static constexpr uint64_t input_words = 1 << 16;
  static constexpr uint64_t output_words_per_item = 12;
  static constexpr uint64_t sum_words = 32;

  std::string source;
  Grid grid;
};

RandomKernel make_random_kernel(uint64_t seed);

}  // namespace plait::test
