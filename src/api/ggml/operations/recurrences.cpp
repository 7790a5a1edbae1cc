// State-space models and linear attention.
#include <cmath>

#include "api/ggml/operations/operations.hpp"
#include "ops/get_rows.hpp"
#include "ops/recurrence.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Extent;
using ops::Tensor;
using enum ops::Misfit::Aspect;

constexpr int64_t longest_filter = 32;

// Each channel has a filter of its own, which slides over the tokens.
void filter_tokens(Node& node) {
  const Tensor result = node.result();
  const Tensor input = node.source(0).transposed();
  const Tensor filters = node.source(1).transposed();
  const int64_t length = filters.rows().size.value;
  ops::expect(length <= longest_filter, Shape, "Its filter is longer than {}.", longest_filter);
  ops::Formula sum = 0.0F;
  for (int64_t tap = 0; tap < length; ++tap)
    sum =
        sum + ops::Formula(sliced(input, 2, tap, result.rows().size)) * sliced(filters, 2, tap, 1);
  evaluate(node.plan(), sum, result);
}

// From [sequences, tokens, heads, size].
Tensor by_heads(const Tensor& tensor) {
  return arranged(tensor, {0, 2, 1, 3});
}

Extent ratio(Extent many, Extent few) {
  ops::expect(many.value % few.value == 0, Shape, "{} does not divide {}.", few.value, many.value);
  return {many.value / few.value, many.value != few.value};
}

// The node's memory holds the results for all tokens, and then the last state.
void place_results(Node& node, ops::Recurrence& recurrence, std::span<const Extent> token_shape,
                   std::span<const Extent> state_shape) {
  ops::expect(node.integer(0) <= 1, Attribute, "It asks for the states of several tokens.");
  const Tensor all = node.result();
  const Tensor tokens = reshaped(all, token_shape);
  recurrence.result = by_heads(tokens);
  recurrence.last_state = reshaped(all, state_shape);
  recurrence.last_state.offset.value += tokens.bytes();
  ops::expect(tokens.bytes() + recurrence.last_state.bytes() == all.bytes(), Shape,
              "Its result is not one value for each input and one state for each sequence.");
}

void gated_delta_net(Node& node) {
  const Tensor values = node.source(2);
  const std::vector<Extent> v = sizes_of(values);
  // Sequences share queries and keys in runs, and heads in turn.
  const auto shared = [&](const Tensor& given) {
    const Tensor it = repeated(by_heads(given), 1, ratio(v[2], given.rows().size));
    return repeated(it, 1, ratio(v[0], given.dimensions[0].size));
  };
  const std::array state_shape{v[0], v[2], v[3], v[3]};
  const Tensor state = node.source(5);
  ops::expect(state.span() == Tensor::packed(state.type, state_shape).span(), Shape,
              "It does not have one state for each sequence.");
  ops::Recurrence recurrence{.first_state = reshaped(state, state_shape),
                             .queries = shared(node.source(0)),
                             .keys = shared(node.source(1)),
                             .rates = by_heads(node.source(3)),
                             .values = by_heads(values),
                             .strengths = by_heads(node.source(4)),
                             .follows_delta_rule = true,
                             .scale = 1 / std::sqrt(static_cast<float>(v[3].value))};
  place_results(node, recurrence, v, state_shape);
  recur(node.plan(), recurrence);
}

void selective_scan(Node& node) {
  const Tensor states = node.source(0);
  const Tensor values = node.source(1);
  const std::vector<Extent> s = sizes_of(states);
  const std::vector<Extent> v = sizes_of(values);
  // Heads share these in runs.
  const auto shared = [&](const Tensor& given) {
    return repeated(by_heads(given), 2, ratio(v[2], given.rows().size));
  };
  ops::Recurrence recurrence{
      .queries = shared(node.source(5)),
      .keys = shared(node.source(4)),
      .rates = repeated(repeated(arranged(node.source(3), {2, 3}), 1, v[1]), 0, v[0]),
      .values = by_heads(values),
      .strengths = arranged(node.source(2), {1, 3, 2, 0})};
  place_results(node, recurrence, v, std::array{v[0], s[1], s[2], s[3]});

  const Extent size = s[1] * s[2] * s[3];
  get_rows(node.plan(), reshaped(states, std::array<Extent, 4>{1, 1, s[0], size}),
           arranged(node.source(6), {1, 2, 3}),
           reshaped(recurrence.last_state, std::array<Extent, 4>{1, 1, v[0], size}));
  recurrence.first_state = recurrence.last_state;
  recur(node.plan(), recurrence);
}

constexpr auto operations = std::to_array<Operation>({
    {"SSM_CONV", filter_tokens},
    {"SSM_SCAN", selective_scan},
    {"GATED_DELTA_NET", gated_delta_net},
});

}  // namespace

Operations recurrent_operations() {
  return operations;
}

}  // namespace plait::ggml
