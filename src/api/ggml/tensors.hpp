// ggml's tensors in the terms of ops. They have rank 4, so ggml's dimension d is the axis 3 - d.
#pragma once

#include <optional>

#include "api/ggml/host.hpp"
#include "ops/tensor.hpp"

namespace plait::ggml {

// The tensor that owns the memory.
inline const abi::Tensor& root_of(const abi::Tensor& tensor) {
  return *(tensor.view_src != nullptr ? tensor.view_src : &tensor);
}

bool is_empty(const abi::Tensor& tensor);
bool is_weight(const abi::Tensor& tensor);
bool overlap(const abi::Tensor& a, const abi::Tensor& b);
bool lie_alike(const abi::Tensor& a, const abi::Tensor& b);
// The name of its operation, or of the function if that is UNARY or GLU.
std::string_view operation_of(const abi::Tensor& node);

std::optional<ops::Type> type_of(const abi::Tensor& tensor);

// A graph does not say which of its sizes will change, so all vary but those of one, and the
// operations fix those that belong to the model. These two throw Misfit, and set no place.
ops::Tensor layout_of(const abi::Tensor& tensor);
// For copying a tensor of any type: with each block as a fifth dimension of integers.
ops::Tensor layout_in_words(const abi::Tensor& tensor);

ops::Tensor with_fixed_size(ops::Tensor tensor, size_t axis);
// Also the rows' stride, if they have no gaps.
ops::Tensor with_fixed_columns(ops::Tensor tensor);
ops::Tensor with_fixed_layout(ops::Tensor tensor);

}  // namespace plait::ggml
