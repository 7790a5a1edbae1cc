// Other ways to look at a tensor's memory.
#pragma once

#include "ops/tensor.hpp"

namespace plait::ops {

std::vector<Extent> sizes_of(const Tensor& tensor);
// Whether it has no gaps, and its dimensions lie in order.
bool is_packed(const Tensor& tensor);
// Whether each element of one is the element at the same position in the other.
bool lie_alike(const Tensor& a, const Tensor& b);

// `count` positions of one dimension, from `first`.
Tensor sliced(Tensor tensor, size_t axis, int64_t first, Extent count);
// With the dimensions that `axes` names. Those left out stay at their first position.
Tensor arranged(const Tensor& tensor, std::initializer_list<size_t> axes);
// Of a packed tensor.
Tensor reshaped(const Tensor& tensor, std::span<const Extent> shape);
// With one dimension as two: runs of `run` positions, and the positions in a run.
Tensor split(Tensor tensor, size_t axis, Extent run);
// With a new dimension, along which the tensor is repeated.
Tensor repeated(Tensor tensor, size_t axis, Extent count);

}  // namespace plait::ops
