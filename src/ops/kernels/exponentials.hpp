// A quick exponential for attention, whose relative error is under 3e-6.
#pragma once

#include "vectors.hpp"

constexpr float log2_e = 1.44269504F;

// Results below 2^-126 are zero, and none exceeds 2^127.
template <int N>
Vec<float, N> power_of_two(Vec<float, N> x) {
  x = lesser(x, 127);
  if constexpr (target::sm != 0) {
    UNROLLED(lane, N) {
      float value = x[lane];
      asm("ex2.approx.ftz.f32 %0, %0;" : "+r"(value));
      x[lane] = value;
    }
    return x;
  } else {
    // Adding this leaves the biased exponent in the low bits.
    constexpr float rounder = 0x1.8p23F + 127;
    x = greater(x, -127);
    const Vec<float, N> rounded = x + rounder;
    const Vec<float, N> rest = x - (rounded - rounder);
    const Vec<float, N> series =
        (((rest * 0.00958288656F + 0.0559065113F) * rest + 0.240240986F) * rest + 0.693124184F) *
            rest +
        1;
    return series * bits_as<Vec<float, N>>(bits_as<Vec<uint, N>>(rounded) << 23);
  }
}

inline float power_of_two(float x) {
  return power_of_two(Vec<float, 1>(x))[0];
}

auto logistic(auto x) {
  return 1 / (1 + power_of_two(x * -log2_e));
}
