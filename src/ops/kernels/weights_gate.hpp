#pragma once

#include "exponentials.hpp"

// SiLU, or GELU in its form with tanh.
auto open_gate(auto x, bool is_gelu) {
  return x * logistic(is_gelu ? x * (1.59576912F + 0.0713548163F * x * x) : x);
}
