#pragma once

#include "functions.hpp"

auto open_gate(auto x, bool is_gelu) {
  return is_gelu ? fn::gelu(x) : fn::silu(x);
}
