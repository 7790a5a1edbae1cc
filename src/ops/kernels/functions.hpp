// Functions of real numbers, lane by lane.
#pragma once

#include "vectors.hpp"

// OpenCL C's own, for those that are too rare to need a vector form.
float cos(float);
float erf(float);
float expm1(float);
float log(float);
float log1p(float);
float sin(float);

namespace fn {

template <class V>
V by_lanes(V x, auto function) {
#pragma nounroll
  for (uint lane = 0; lane < __builtin_vectorelements(V); ++lane) x[lane] = function(x[lane]);
  return x;
}

// clang-format off
template <class V> V add(V a, V b) { return a + b; }
template <class V> V subtract(V a, V b) { return a - b; }
template <class V> V multiply(V a, V b) { return a * b; }
template <class V> V divide(V a, V b) { return a / b; }
template <class V> V minimum(V a, V b) { return b < a ? b : a; }
template <class V> V maximum(V a, V b) { return b > a ? b : a; }
template <class V> V clamp(V x, V least, V most) { return maximum(minimum(x, most), least); }
template <class V> V if_less(V a, V b, V then, V otherwise) { return a < b ? then : otherwise; }
template <class V> V if_equal(V a, V b, V then, V otherwise) { return a == b ? then : otherwise; }

template <class V> V negate(V x) { return -x; }
template <class V> V square(V x) { return x * x; }
template <class V> V abs(V x) { return __builtin_elementwise_abs(x); }
template <class V> V sqrt(V x) { return __builtin_elementwise_sqrt(x); }
template <class V> V floor(V x) { return __builtin_elementwise_floor(x); }
template <class V> V ceil(V x) { return __builtin_elementwise_ceil(x); }
template <class V> V trunc(V x) { return __builtin_elementwise_trunc(x); }
template <class V> V step(V x) { return x > 0.0F ? V(1) : V(0); }
template <class V> V sign(V x) { return step(x) - step(-x); }
template <class V> V round(V x) { return abs(x - trunc(x)) >= 0.5F ? trunc(x) + sign(x) : trunc(x); }

template <class V> V cos(V x) { return by_lanes(x, [](float it) { return ::cos(it); }); }
template <class V> V sin(V x) { return by_lanes(x, [](float it) { return ::sin(it); }); }
template <class V> V erf(V x) { return by_lanes(x, [](float it) { return ::erf(it); }); }
template <class V> V log(V x) { return by_lanes(x, [](float it) { return ::log(it); }); }
template <class V> V log1p(V x) { return by_lanes(x, [](float it) { return ::log1p(it); }); }
template <class V> V expm1(V x) { return by_lanes(x, [](float it) { return ::expm1(it); }); }
// clang-format on

// Within a few units in the last place. Results below 2^-125 are zero.
template <int N>
Vec<float, N> exp(Vec<float, N> x) {
  using V = Vec<float, N>;
  constexpr float least = -86.6F;
  constexpr float rounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  const V within = lesser(x, 89.0F);
  const V rounded = within * 1.44269504F + rounder;
  const V whole = rounded - rounder;
  const V rest = (within - whole * 0x1.62e4p-1F) - whole * 0x1.7f7d1cp-20F;
  // Twice the series, since the power of two below must stay finite.
  V series = rest * (2.0F / 720) + 2.0F / 120;
  series = series * rest + 2.0F / 24;
  series = series * rest + 2.0F / 6;
  series = ((series * rest + 1.0F) * rest + 2.0F) * rest + 2.0F;
  const V half_power = bits_as<V>((bits_as<Vec<uint, N>>(rounded) + 126U) << 23U);
  return x < least ? V(0) : series * half_power;
}

template <class V>
V tanh(V x) {
  // Near zero the difference would cancel.
  const V xx = x * x;
  const V series = x + x * xx * (-1.0F / 3 + xx * (2.0F / 15 - xx * (17.0F / 315)));
  return abs(x) < 0.2F ? series : 1.0F - 2.0F / (exp(x + x) + 1.0F);
}

// clang-format off
template <class V> V relu(V x) { return x > 0.0F ? x : V(0); }
template <class V> V elu(V x) { return x > 0.0F ? x : expm1(x); }
template <class V> V sigmoid(V x) { return 1.0F / (1.0F + exp(-x)); }
template <class V> V silu(V x) { return x / (1.0F + exp(-x)); }
template <class V> V softplus(V x) { return x > 20.0F ? x : log1p(exp(x)); }
template <class V> V hard_sigmoid(V x) { return clamp((x + 3.0F) / 6.0F, V(0), V(1)); }
template <class V> V hard_swish(V x) { return x * hard_sigmoid(x); }
// In its form with tanh.
template <class V> V gelu(V x) { return x / (1.0F + exp(x * (-1.59576912F - 0.0713548163F * x * x))); }
template <class V> V gelu_erf(V x) { return 0.5F * x * (1.0F + erf(x * 0.707106781F)); }
template <class V> V gelu_quick(V x) { return x * sigmoid(1.702F * x); }
// clang-format on

}  // namespace fn
