// Convolutions, and the unfolding from which ggml builds others.
#include "api/ggml/operations/operations.hpp"
#include "ops/unfold.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Extent;
using ops::Tensor;

// The parameters are the steps, the paddings and the dilations, each from the width outwards.
ops::Slides slides_of(Node& node, size_t count) {
  ops::Slides slides;
  for (size_t i = 0; i < count; ++i)
    slides[2 - i] = {node.integer(i), node.integer(count + i), node.integer(2 * count + i)};
  return slides;
}

// An image as a volume of depth one.
Tensor flat(const Tensor& images) {
  return repeated(images, 2, 1);
}

Tensor with_channels(const Tensor& volumes, int64_t channels) {
  ops::expect(channels > 0, ops::Misfit::Aspect::Attribute, "It has no channels.");
  return split(volumes, 0, {channels, channels != 1});
}

// Only the filters' shape counts, so they may have any type.
Extent window_size(Node& node, size_t dimension) {
  const int64_t size = node.raw_source(0).ne[dimension];
  return {size, size > 3};
}

void unfold_image(Node& node) {
  ops::Slides slides = slides_of(node, 2);
  const Tensor result = node.result();
  const std::vector<Extent> r = sizes_of(result);
  Tensor input = flat(node.source(1));
  std::array<Extent, 8> shape{
      r[0], 1, r[1], r[2], 1, 1, window_size(node, 1), window_size(node, 0)};
  if (node.integer(6) != 1) {
    input = flat(flat(arranged(node.source(1), {1, 2, 3})));
    slides[1] = {};
    shape = {r[1], 1, 1, r[2], 1, 1, 1, window_size(node, 0)};
  }
  shape[4] = input.dimensions[1].size;
  unfold(node.plan(), input, reshaped(result, shape), slides);
}

void unfold_volume(Node& node) {
  const Tensor input = with_channels(node.source(1), node.integer(9));
  const Tensor result = node.result();
  const std::vector<Extent> r = sizes_of(result);
  const Extent batches = input.dimensions[0].size;
  const std::array shape{batches,
                         Extent(r[0].value / batches.value, true),
                         r[1],
                         r[2],
                         input.dimensions[1].size,
                         window_size(node, 2),
                         window_size(node, 1),
                         window_size(node, 0)};
  unfold(node.plan(), input, reshaped(result, shape), slides_of(node, 3));
}

void convolve_image(Node& node) {
  convolve(node.plan(), flat(node.source(1)), flat(node.source(0)), flat(node.result()),
           slides_of(node, 2));
}

void convolve_volume(Node& node) {
  node.integer(10);  // The batches, which the shapes tell too.
  convolve(node.plan(), with_channels(node.source(1), node.integer(9)),
           with_channels(node.source(0), node.integer(9)),
           with_channels(node.result(), node.integer(11)), slides_of(node, 3));
}

constexpr auto operations = std::to_array<Operation>({
    {"IM2COL", unfold_image},
    {"IM2COL_3D", unfold_volume},
    {"CONV_2D", convolve_image},
    {"CONV_3D", convolve_volume},
});

}  // namespace

Operations window_operations() {
  return operations;
}

}  // namespace plait::ggml
