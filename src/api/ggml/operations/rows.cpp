// Operations that go over whole rows.
#include <numbers>

#include "api/ggml/operations/operations.hpp"
#include "ops/sequential.hpp"
#include "ops/sort.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Formula;

Formula row_mean(const Formula& x, int64_t columns) {
  return x.row_sum() / static_cast<float>(columns);
}

Formula inverse_deviation(const Formula& x, int64_t columns, float epsilon) {
  return 1.0F / call("sqrt", row_mean(x * x, columns) + epsilon);
}

Formula standardized(const Formula& x, int64_t columns, float epsilon) {
  const Formula centered = x - row_mean(x, columns);
  return centered * inverse_deviation(centered, columns, epsilon);
}

Formula rms_norm(Node& node) {
  const Formula x = node.value(0);
  return x * inverse_deviation(x, node.raw().ne[0], node.real(0));
}

Formula rms_norm_gradient(Node& node) {
  const Formula gradient = node.value(0);
  const Formula x = node.value(1);
  const Formula scale = inverse_deviation(x, node.raw().ne[0], node.real(0));
  return (gradient - x * row_mean(x * gradient, node.raw().ne[0]) * scale * scale) * scale;
}

Formula l2_norm(Node& node) {
  const Formula x = node.value(0);
  return x * (1.0F / call("maximum", call("sqrt", (x * x).row_sum()), node.real(0)));
}

// All groups of channels have one size, but for the last.
void group_norm(Node& node) {
  const ops::Tensor source = node.source(0);
  const ops::Tensor result = node.result();
  const int64_t channels = node.raw().ne[2];
  const int64_t groups = std::max(node.integer(0), 1);
  const int64_t usual = (channels + groups - 1) / groups;
  const int64_t in_whole_groups = channels / usual * usual;
  for (const auto [first, end] : {std::pair(0L, in_whole_groups), {in_whole_groups, channels}}) {
    if (first == end) continue;
    const int64_t size = std::min(usual, end - first);
    const int64_t columns = size * node.raw().ne[1] * node.raw().ne[0];
    const auto by_groups = [&](const ops::Tensor& tensor) {
      const std::vector<ops::Extent> sizes = sizes_of(tensor);
      const ops::Tensor flat =
          reshaped(tensor, std::array{sizes[0], sizes[1] * sizes[2] * sizes[3]});
      return split(sliced(flat, 1, first * columns / size, (end - first) * columns / size), 1,
                   {columns, true});
    };
    evaluate(node.plan(), standardized(by_groups(source), columns, node.real(1)),
             by_groups(result));
  }
}

// ALiBi's: a geometric series for a power of two of heads, and one between its terms for the rest.
Formula slopes(const ops::Tensor& scores, float max_bias) {
  const auto regular =
      static_cast<float>(std::bit_floor<uint64_t>(scores.dimensions[1].size.value));
  const Formula head = Formula::position(scores, 1);
  const Formula steps = call("if_less", head, regular, head + 1.0F, head - regular + 0.5F);
  return call("exp", steps * (-max_bias / regular * std::numbers::ln2_v<float>));
}

Formula softmax(Node& node) {
  const ops::Tensor result = node.result();
  const float max_bias = node.real(1);
  Formula scores = node.value(0) * node.real(0);
  if (node.has_source(1)) {
    const Formula mask = sliced(node.source(1), 2, 0, result.rows().size);
    scores = scores + (max_bias > 0 ? mask * slopes(result, max_bias) : mask);
  }
  if (!node.has_source(2)) {
    const Formula weights = call("exp", scores - scores.row_maximum());
    return weights * (1.0F / weights.row_sum());
  }
  const Formula sinks = arranged(node.source(2), {0, 3, 1, 2});
  const Formula greatest = call("maximum", scores.row_maximum(), sinks);
  const Formula weights = call("exp", scores - greatest);
  return weights * (1.0F / (weights.row_sum() + call("exp", sinks - greatest)));
}

Formula softmax_gradient(Node& node) {
  const Formula gradient = node.value(0);
  const Formula y = node.value(1);
  return (gradient - (y * gradient).row_sum()) * y * node.real(0);
}

// Of a formula with the shape of the node's first source.
void sum_all(Node& node, const Formula& terms, float factor) {
  const ops::Tensor source = node.source(0);
  ops::expect(source.columns().stride.value == 1, ops::Misfit::Aspect::Layout,
              "ggml defines it only for rows without gaps.");
  std::vector<ops::Extent> sizes = sizes_of(source);
  sizes.back() = 1;
  const ops::Tensor sums = node.plan().scratch(ops::Tensor::packed(ops::Type::F32, sizes));
  evaluate(node.plan(), terms.row_sum(), sums);
  const std::array<ops::Extent, 4> one_row{1, 1, 1, sizes[0] * sizes[1] * sizes[2]};
  evaluate(node.plan(), Formula(reshaped(sums, one_row)).row_sum() * factor, node.result());
}

float row_count(const abi::Tensor& tensor) {
  return static_cast<float>(tensor.ne[1] * tensor.ne[2] * tensor.ne[3]);
}

// Floats do not tell all words apart, so their halves are compared.
void count_equal(Node& node) {
  const auto half = [&](size_t source, int64_t which) {
    ops::Tensor words = node.source(source);
    ops::expect(words.type == ops::Type::I32 && words.span() <= 1 << 24, ops::Misfit::Aspect::Type,
                "It takes up to 2^24 elements of I32.");
    words.type = ops::Type::U16;
    words.offset.value += 2 * which;
    for (ops::Dimension& it : words.dimensions) it.stride = it.stride * 2;
    return words;
  };
  const Formula low = call("if_equal", half(0, 0), half(1, 0), 1.0F, 0.0F);
  sum_all(node, call("if_equal", half(0, 1), half(1, 1), low, 0.0F), 1);
}

void cross_entropy(Node& node) {
  const Formula logits = node.value(0);
  const Formula shifted = logits - logits.row_maximum();
  const Formula logarithms = shifted - call("log", call("exp", shifted).row_sum());
  sum_all(node, logarithms * node.value(1), -1 / row_count(node.raw_source(0)));
}

Formula cross_entropy_gradient(Node& node) {
  const Formula logits = node.value(1);
  const Formula weights = call("exp", logits - logits.row_maximum());
  return (weights / weights.row_sum() - node.value(2)) * node.source(0) / row_count(node.raw());
}

// Of equal values the last counts.
void find_greatest(Node& node) {
  const ops::Tensor source = node.source(0);
  ops::expect(source.columns().size.value <= 1 << 24, ops::Misfit::Aspect::Shape,
              "Its rows have more than 2^24 columns.");
  const Formula x = node.value(0);
  const Formula columns = call("if_equal", x, x.row_maximum(), Formula::position(source, 3), 0.0F);
  evaluate(node.plan(), columns.row_maximum(), node.result().transposed());
}

void sort(Node& node, bool falls) {
  sort_indices(node.plan(), node.source(0), node.result(),
               falls ? ops::SortOrder::Falling : ops::SortOrder::Rising);
}

constexpr auto operations = std::to_array<Operation>({
    {"NORM", +[](Node& it) { return standardized(it.value(0), it.raw().ne[0], it.real(0)); }},
    {"RMS_NORM", rms_norm},
    {"RMS_NORM_BACK", rms_norm_gradient},
    {"L2_NORM", l2_norm},
    {"GROUP_NORM", group_norm},
    {"SOFT_MAX", softmax},
    {"SOFT_MAX_BACK", softmax_gradient},
    {"SUM", +[](Node& it) { sum_all(it, it.value(0), 1); }},
    {"SUM_ROWS", +[](Node& it) { evaluate(it.plan(), it.value(0).row_sum(), it.result()); }},
    {"MEAN",
     +[](Node& it) {
       evaluate(it.plan(), row_mean(it.value(0), it.raw_source(0).ne[0]), it.result());
     }},
    {"CUMSUM", +[](Node& it) { sum_prefixes(it.plan(), it.source(0), it.result()); }},
    {"COUNT_EQUAL", count_equal},
    {"CROSS_ENTROPY_LOSS", cross_entropy},
    {"CROSS_ENTROPY_LOSS_BACK", cross_entropy_gradient},
    {"ARGMAX", find_greatest},
    {"ARGSORT", +[](Node& it) { sort(it, it.integer(0) != 0); }},
    {"TOP_K", +[](Node& it) { sort(it, true); }},
});

}  // namespace

Operations row_operations() {
  return operations;
}

}  // namespace plait::ggml
