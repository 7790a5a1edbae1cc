// Quick exponentials of vectors, from the library of built-in functions.
#pragma once

#include "vectors.hpp"

float native_exp2(float);
Vec<float, 2> native_exp2(Vec<float, 2>);
Vec<float, 4> native_exp2(Vec<float, 4>);
Vec<float, 8> native_exp2(Vec<float, 8>);
Vec<float, 16> native_exp2(Vec<float, 16>);

inline Vec<float, 1> native_exp2(Vec<float, 1> x) {
  return native_exp2(x[0]);
}

constexpr float log2_e = 1.44269504F;

auto logistic(auto x) {
  return 1 / (1 + native_exp2(x * -log2_e));
}
