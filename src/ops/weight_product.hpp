#pragma once

#include <optional>

#include "ops/plan.hpp"

namespace plait::ops {

enum class GateFunction { Silu, Gelu };  // GELU in its form with tanh.

// Products of one input with matrices of weights:
//   result[b0, b1, token, row] = sum over k of weights[b0 / n0, b1 / n1, row, k] input[b0, b1,
//   token, k]
// All tensors have rank 4, and each plane of weights serves as many (n0, n1) as the shapes imply.
//
// With quantized weights the input is rounded to 8 bits in blocks of 32, or on a GPU perhaps to
// BF16. They are fastest in panels. No result may share memory with the weights, another result or
// the input; it may with its own addend, if both lie alike.
struct WeightProduct {
  // The input is first divided by the root of its rows' mean square plus `epsilon`, and multiplied
  // by `factors`, which is one row.
  struct Norm {
    Tensor factors;
    float epsilon = 0;
  };
  struct Gate {
    Tensor weights;  // Of the same shape as the others.
    GateFunction function = GateFunction::Silu;
  };
  // result = function(gate input) * (weights input) + addend
  struct Output {
    Tensor weights;
    Tensor result;
    std::optional<Tensor> addend;  // Of the result's shape. A bias has strides of zero.
    std::optional<Gate> gate;
  };

  Tensor input;
  std::vector<Output> outputs;
  std::optional<Norm> norm;
  // For a mixture of experts: I32 [tokens, slots]. The weights are then [1, experts, rows, depth],
  // the input [1, tokens, slots or 1, depth] and a result [1, tokens, slots, rows]. A choice that
  // names no expert stands for weights of zero.
  std::optional<Tensor> choices;
  // Otherwise a GPU may round it to the type of real weights, and F32 to TF32.
  bool keeps_input_exact = false;
};

void multiply_weights(Plan& plan, const WeightProduct& product);

}  // namespace plait::ops
