#include "ops/views.hpp"

#include <algorithm>

namespace plait::ops {

std::vector<Extent> sizes_of(const Tensor& tensor) {
  std::vector<Extent> sizes(tensor.rank());
  std::ranges::transform(tensor.dimensions, sizes.begin(), &Dimension::size);
  return sizes;
}

bool is_packed(const Tensor& tensor) {
  return tensor.has_strides_of(Tensor::packed(tensor.type, sizes_of(tensor)));
}

bool lie_alike(const Tensor& a, const Tensor& b) {
  return a.type == b.type && a.buffer == b.buffer && a.offset.value == b.offset.value &&
         a.shape() == b.shape() && a.has_strides_of(b);
}

Tensor sliced(Tensor tensor, size_t axis, int64_t first, Extent count) {
  Dimension& dimension = tensor.dimensions[axis];
  tensor.offset.value +=
      first * dimension.stride.value / block_size(tensor.type) * block_bytes(tensor.type);
  dimension.size = count;
  return tensor;
}

Tensor arranged(const Tensor& tensor, std::initializer_list<size_t> axes) {
  Tensor result = tensor;
  result.dimensions.clear();
  for (const size_t axis : axes) result.dimensions.push_back(tensor.dimensions[axis]);
  return result;
}

Tensor reshaped(const Tensor& tensor, std::span<const Extent> shape) {
  expect(is_packed(tensor), Misfit::Aspect::Layout,
         "A tensor of shape {} has gaps or is permuted, so it cannot take another shape.",
         tensor.shape());
  Tensor result = tensor;
  result.dimensions = Tensor::packed(tensor.type, shape).dimensions;
  return result;
}

Tensor split(Tensor tensor, size_t axis, Extent run) {
  const auto [size, stride] = tensor.dimensions[axis];
  const int64_t runs = size.value / run.value;
  tensor.dimensions[axis].size = run;
  tensor.dimensions.insert(tensor.dimensions.begin() + axis,
                           {{runs, runs != 1 && (size.varies || run.varies)}, stride * run});
  return tensor;
}

Tensor repeated(Tensor tensor, size_t axis, Extent count) {
  tensor.dimensions.insert(tensor.dimensions.begin() + axis, {count, 0});
  return tensor;
}

}  // namespace plait::ops
