#pragma once

#include <optional>

#include "ops/plan.hpp"

namespace plait::ops {

// result = softmax(cap(scale queries keys^T) + slope mask) values, without ever holding the scores.
//
// Several heads, or sequences, may share one of keys and values, in runs; masks repeat in turn.
// Keys and values may be quantized. A query with every key masked gives zeros. On a GPU the
// operands of both products are rounded to F16. The result shares memory with no other tensor.
struct Attention {
  Tensor queries;               // [sequences, heads, tokens, key size]
  Tensor keys;                  // [a divisor of sequences, a divisor of heads, length, key size]
  Tensor values;                // As the keys, with a size of their own.
  Tensor result;                // [sequences, heads, tokens, value size]
  std::optional<Tensor> mask;   // [a divisor of sequences, one of heads, at least tokens, length]
  std::optional<Tensor> sinks;  // [heads]: one more score for each query, whose value is zero.
  float scale = 1;
  float max_bias = 0;  // If positive, the slopes are ALiBi's. Otherwise they are one.
  float soft_cap = 0;  // If not zero, cap(x) is soft_cap tanh(x / soft_cap).
};

void attend(Plan& plan, const Attention& attention);

}  // namespace plait::ops
