// Convolutions, pooling, and the unfolding from which ggml builds others.
#include <limits>

#include "api/ggml/operations/operations.hpp"
#include "ops/convert.hpp"
#include "ops/unfold.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Extent;
using ops::Formula;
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

// For each element of the result, a row with its window in the same channel of `images`.
Formula windows_of(Node& node, const Tensor& images, const Tensor& result, Extent height,
                   Extent width, const ops::Slides& slides, float outside) {
  const std::vector<Extent> r = sizes_of(result);
  const Tensor rows =
      node.plan().scratch(Tensor::packed(ops::Type::F32, {r[0], r[2], r[3], r[1], height * width}));
  const std::array<Extent, 8> shape{r[0], 1, r[2], r[3], r[1], 1, height, width};
  unfold(node.plan(), flat(images), reshaped(rows, shape), slides, outside);
  return arranged(rows, {0, 3, 1, 2, 4});
}

void convolve_channels(Node& node) {
  const Tensor filters = node.source(0);
  const Tensor result = node.result();
  const std::vector<Extent> f = sizes_of(filters);
  const Tensor packed = node.plan().scratch(Tensor::packed(ops::Type::F32, f));
  convert(node.plan(), filters, packed);
  const Formula windows =
      windows_of(node, node.source(1), result, f[2], f[3], slides_of(node, 2), 0);
  const Tensor weights = reshaped(packed, std::array<Extent, 5>{1, f[0], 1, 1, f[2] * f[3]});
  evaluate(node.plan(), (windows * weights).row_sum(), repeated(result, 4, 1));
}

// `count` is what a mean is taken over.
void pool(Node& node, int64_t height, int64_t width, const ops::Slides& slides,
          const Formula& count) {
  const int32_t kind = node.integer(0);
  ops::expect((kind == 0 || kind == 1) && height > 0 && width > 0, ops::Misfit::Aspect::Attribute,
              "Its kind {} is unknown, or its window is empty.", kind);
  const Tensor result = node.result();
  const Formula windows = windows_of(node, node.source(0), result, {height, true}, {width, true},
                                     slides, kind == 0 ? std::numeric_limits<float>::lowest() : 0);
  evaluate(node.plan(), kind == 0 ? windows.row_maximum() : windows.row_sum() / count,
           repeated(result, 4, 1));
}

// Here, and not for images, a mean leaves the padding out.
void pool_rows(Node& node) {
  const ops::Slide slide{node.integer(2), node.integer(3)};
  const auto real = [](int64_t number) { return static_cast<float>(number); };
  const Formula start =
      Formula::position(repeated(node.result(), 4, 1), 3) * real(slide.step) - real(slide.padding);
  const Formula end =
      call("minimum", start + real(node.integer(1)), real(node.raw_source(0).ne[0]));
  pool(node, 1, node.integer(1), {{{}, {}, slide}},
       call("maximum", end - call("maximum", start, 0.0F), 1.0F));
}

void pool_images(Node& node) {
  pool(node, node.integer(2), node.integer(1),
       {{{}, {node.integer(4), node.integer(6)}, {node.integer(3), node.integer(5)}}},
       static_cast<float>(node.integer(1)) * static_cast<float>(node.integer(2)));
}

constexpr auto operations = std::to_array<Operation>({
    {"IM2COL", unfold_image},
    {"IM2COL_3D", unfold_volume},
    {"CONV_2D", convolve_image},
    {"CONV_3D", convolve_volume},
    {"CONV_2D_DW", convolve_channels},
    {"POOL_1D", pool_rows},
    {"POOL_2D", pool_images},
});

}  // namespace

Operations window_operations() {
  return operations;
}

}  // namespace plait::ggml
