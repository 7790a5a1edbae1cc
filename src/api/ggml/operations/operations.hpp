// What each of ggml's operations is in the terms of ops, by family. They throw Misfit to decline.
#pragma once

#include "api/ggml/node.hpp"
#include "ops/rotation.hpp"
#include "ops/weight_product.hpp"

namespace plait::ggml {

struct Operation {
  using Spell = ops::Formula (*)(Node&);  // Chains of these fuse.
  using Translate = void (*)(Node&);

  std::string_view name;  // As ggml_op_desc gives it.
  std::variant<Spell, Translate> way;
};

using Operations = std::span<const Operation>;

Operations copy_operations();
Operations deepseek_operations();
Operations element_operations();
Operations product_operations();
Operations recurrent_operations();
Operations resampling_operations();
Operations rotation_operations();
Operations row_operations();
Operations window_operations();

bool is_formula(const abi::Tensor& node);

// Of a MUL_MAT or a MUL_MAT_ID.
ops::WeightProduct product_of(Node& node);
// Of the columns that a ROPE turns, with its angles times `sense`.
ops::Rotation rotation_of(Node& node, float sense);

// ggml's dimension 0 is the innermost.
constexpr size_t axis_of(size_t dimension) {
  return 3 - dimension;
}

template <typename... Operands>
ops::Formula call(std::string_view function, const Operands&... operands) {
  return ops::Formula::call(function, {operands...});
}

}  // namespace plait::ggml
