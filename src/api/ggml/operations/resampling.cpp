// Operations that read their source at computed positions.
#include <cmath>

#include "api/ggml/operations/operations.hpp"
#include "ops/product.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Extent;
using ops::Formula;
using ops::Tensor;
using enum ops::Misfit::Aspect;

// Floats count this far in halves.
constexpr int64_t most_positions = 1 << 22;
constexpr int64_t most_unrolled_taps = 4;

float real(int64_t count) {
  ops::expect(count <= most_positions, Shape, "It has more than {} positions.", most_positions);
  return static_cast<float>(count);
}

float size_along(const Tensor& tensor, size_t axis) {
  return real(tensor.dimensions[axis].size.value);
}

Formula position_in(const Tensor& tensor, size_t axis) {
  size_along(tensor, axis);  // Which refuses too many.
  return Formula::position(tensor, axis);
}

// With a last dimension of one element, along which `sum_of_taps` may run.
Tensor with_taps(const Tensor& tensor) {
  return repeated(tensor, tensor.rank(), 1);
}

Formula sum_of_taps(Tensor result, int64_t count, const auto& term) {
  if (count > most_unrolled_taps) {
    result.dimensions.back().size = {count, true};
    return term(Formula::position(result, result.rank() - 1)).row_sum();
  }
  Formula sum = term(0.0F);
  for (int64_t tap = 1; tap < count; ++tap) sum = sum + term(real(tap));
  return sum;
}

Formula quotient(const Formula& whole, float divisor) {
  return call("floor", (whole + 0.5F) / divisor);
}

void reflect(Node& node) {
  const Tensor source = node.source(0);
  const Tensor result = node.result();
  node.integer(1);  // The padding behind, which the shape tells too.
  const float last = size_along(source, 3) - 1;
  const Formula unfolded = call("abs", position_in(result, 3) - real(node.integer(0)));
  evaluate(node.plan(), Formula::gathered(source, {{3, last - call("abs", unfolded - last)}}),
           result);
}

enum class Filter { Nearest, Linear, Cubic };
constexpr int32_t aligns_corners = 1 << 8;
constexpr int32_t smooths = 1 << 9;

// Keys's convolution, with a slope of -0.75.
Formula cubic_weight(const Formula& distance) {
  const Formula& x = distance;
  return call("if_less", x, 1.0F, (x * 1.25F - 2.25F) * x * x + 1.0F,
              (((x - 5.0F) * x + 8.0F) * x - 4.0F) * -0.75F);
}

float zoom(const Tensor& from, const Tensor& to, size_t axis, int32_t flags) {
  const float before = size_along(from, axis);
  const float after = size_along(to, axis);
  const bool by_corners = (flags & aligns_corners) != 0 && axis >= 2 && before > 1 && after > 1;
  return by_corners ? (after - 1) / (before - 1) : after / before;
}

Formula nearest(const Tensor& from, const Tensor& to, size_t axis, int32_t flags) {
  return call("trunc", position_in(to, axis) / zoom(from, to, axis, flags));
}

// Along the width or the height. Channels and batches are always taken from the nearest.
Formula interpolated(const Tensor& from, const Tensor& to, size_t axis, int32_t flags) {
  const bool is_cubic = Filter(flags & 0xff) == Filter::Cubic;
  const bool averages = !is_cubic && (flags & smooths) != 0;
  const float factor = zoom(from, to, axis, flags);
  const float margin = (flags & aligns_corners) != 0 ? 0 : 0.5F;
  const float reach = is_cubic ? 2 : averages ? std::max(1 / factor, 1.0F) : 1;
  const Formula centre = (position_in(to, axis) + margin) / factor - margin;
  const Formula first = call("floor", centre + (averages ? 2 * margin - reach : 1 - reach));
  const Formula end =
      call("minimum", call("trunc", centre + (2 * margin + reach)), size_along(from, axis));
  const auto weight = [&](const Formula& tap) {
    const Formula at = first + tap;
    const Formula distance = call("abs", at - centre);
    if (is_cubic) return cubic_weight(distance);
    const Formula tent = call("relu", 1.0F - distance / reach);
    return averages ? call("if_less", at, 0.0F, 0.0F, call("if_less", at, end, tent, 0.0F)) : tent;
  };
  const auto taps = static_cast<int64_t>(std::ceil(2 * reach)) + (averages ? 1 : 0);
  const Formula sum = sum_of_taps(to, taps, [&](const Formula& tap) {
    return weight(tap) * Formula::gathered(from, {{0, nearest(from, to, 0, flags)},
                                                  {1, nearest(from, to, 1, flags)},
                                                  {axis, first + tap}});
  });
  return averages ? sum / call("maximum", sum_of_taps(to, taps, weight), 1e-20F) : sum;
}

void resize(Node& node) {
  const int32_t flags = node.integer(0);
  const int32_t filter = flags & ~(aligns_corners | smooths);
  ops::expect(filter >= 0 && filter <= static_cast<int>(Filter::Cubic), Attribute,
              "Its mode {} is unknown.", flags);
  const Tensor source = with_taps(node.source(0));
  const Tensor result = with_taps(node.result());
  if (Filter(filter) == Filter::Nearest) {
    std::vector<Formula::Lookup> lookups;
    for (const size_t axis : {0, 1, 2, 3})
      lookups.push_back({axis, nearest(source, result, axis, flags)});
    return evaluate(node.plan(), Formula::gathered(source, lookups), result);
  }
  std::vector<Extent> sizes = sizes_of(source);
  sizes[3] = result.dimensions[3].size;
  const Tensor wider = node.plan().scratch(Tensor::packed(ops::Type::F32, sizes));
  evaluate(node.plan(), interpolated(source, wider, 3, flags), wider);
  evaluate(node.plan(), interpolated(wider, result, 2, flags), result);
}

// Adds up windows that start `step` apart in the result, the first `padding` before its start.
// Along one `axis`, which in `windows` counts them; their last dimension is a window's elements.
void fold(ops::Plan& plan, const Tensor& windows, const Tensor& result, size_t axis, int64_t step,
          int64_t padding) {
  ops::expect(step > 0 && padding >= 0, Attribute, "Its step or its padding is out of range.");
  const Tensor to = with_taps(result);
  const int64_t length = windows.columns().size.value;
  const Formula position = position_in(to, axis) + real(padding);
  const auto term = [&](const Formula& tap) {
    const Formula window = quotient(position, real(step)) - tap;
    const Formula within = position - window * real(step);
    const Formula value = Formula::gathered(windows, {{axis, window}, {to.rank() - 1, within}});
    const Formula outside =
        call("maximum", call("maximum", window + 1.0F - size_along(windows, axis), 0.0F - window),
             within + 1.0F - real(length));
    return call("if_less", 0.0F, outside, 0.0F, value);
  };
  evaluate(plan, sum_of_taps(to, (length + step - 1) / step, term), to);
}

void fold_columns(Node& node) {
  const int64_t channels = node.integer(1);
  const Tensor columns = arranged(node.source(0), {2, 3});
  ops::expect(channels > 0 && columns.columns().size.value % channels == 0, Attribute,
              "Its columns are not windows of {} channels.", channels);
  const Tensor windows = split(columns, 1, {columns.columns().size.value / channels, true});
  fold(node.plan(), arranged(windows, {1, 0, 2}), arranged(node.result(), {2, 3}), 1,
       node.integer(0), node.integer(2));
}

// The window that each position of `input` adds to each channel of the result.
//   input [batches, channels, height, width], filters [channels, outputs, height, width]
//   gives [batches, height, width, outputs, a window's height, its width]
Tensor spread(Node& node, const Tensor& input, const Tensor& filters) {
  const std::vector<Extent> i = sizes_of(input);
  const std::vector<Extent> f = sizes_of(filters);
  const Extent positions = i[2] * i[3];
  const Extent window = f[1] * f[2] * f[3];
  const Tensor windows =
      node.plan().scratch(Tensor::packed(ops::Type::F32, {i[0], positions, window}));
  multiply(node.plan(), {reshaped(input, std::array{i[0], i[1], positions}).transposed(),
                         repeated(reshaped(filters, std::array{f[0], window}), 0, i[0]), windows});
  return reshaped(windows, std::array{i[0], i[2], i[3], f[1], f[2], f[3]});
}

void transposed_convolution_of_rows(Node& node) {
  ops::expect(node.integer(1) == 0 && node.integer(2) == 1, Attribute,
              "It has a padding or a dilation.");
  const Tensor windows =
      spread(node, arranged(node.source(1), {1, 2, 0, 3}), arranged(node.source(0), {1, 2, 0, 3}));
  fold(node.plan(), arranged(windows, {0, 3, 2, 5}), arranged(node.result(), {1, 2, 3}), 2,
       node.integer(0), 0);
}

void transposed_convolution_of_images(Node& node) {
  const Tensor windows = arranged(spread(node, node.source(1), node.source(0)), {0, 3, 1, 4, 2, 5});
  const std::vector<Extent> w = sizes_of(windows);
  const Tensor result = node.result();
  const Tensor strips = node.plan().scratch(
      Tensor::packed(ops::Type::F32, {w[0], w[1], w[2], w[3], result.columns().size}));
  fold(node.plan(), windows, strips, 4, node.integer(0), 0);
  fold(node.plan(), strips.transposed(), result, 2, node.integer(0), 0);
}

constexpr auto operations = std::to_array<Operation>({
    {"PAD_REFLECT_1D", reflect},
    {"UPSCALE", resize},
    {"COL2IM_1D", fold_columns},
    {"CONV_TRANSPOSE_1D", transposed_convolution_of_rows},
    {"CONV_TRANSPOSE_2D", transposed_convolution_of_images},
});

}  // namespace

Operations resampling_operations() {
  return operations;
}

}  // namespace plait::ggml
