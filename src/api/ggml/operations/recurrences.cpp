// State-space models and linear attention.
#include <cmath>

#include "api/ggml/operations/operations.hpp"
#include "ops/get_rows.hpp"
#include "ops/recurrence.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Extent;
using ops::Recurrence;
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

// The node's memory holds the results for all tokens, and then the states after the last `kept`
// tokens, the latest first. Returns those, with the outermost dimension counting them.
Tensor place_results(Node& node, Recurrence& recurrence, std::span<const Extent> token_shape,
                     std::vector<Extent> state_shape, int64_t kept) {
  const Tensor all = node.result();
  const Tensor tokens = reshaped(all, token_shape);
  recurrence.result = by_heads(tokens);
  state_shape.insert(state_shape.begin(), std::max<int64_t>(kept, 1));
  Tensor states = reshaped(all, state_shape);
  states.offset.value += tokens.bytes();
  ops::expect(tokens.bytes() + states.bytes() == all.bytes(), Shape,
              "Its result is not one value for each input and the states of each sequence.");
  return states;
}

Tensor state_at(const Tensor& states, int64_t tokens_back) {
  return arranged(sliced(states, 0, tokens_back, 1), {1, 2, 3, 4});
}

void recur_keeping(ops::Plan& plan, const Recurrence& whole, const Tensor& states) {
  const auto [tokens, tokens_vary] = whole.values.rows().size;
  const int64_t kept = std::min(states.dimensions[0].size.value, tokens);
  Recurrence part = whole;
  for (int64_t first = 0, back = kept - 1; back >= 0; first = tokens - back--) {
    const int64_t count = tokens - back - first;
    const auto cut = [&](const Tensor& it) {
      return sliced(it, it.rank() - 2, first, {count, tokens_vary && count != 1});
    };
    for (const auto member : {&Recurrence::queries, &Recurrence::keys, &Recurrence::rates,
                              &Recurrence::values, &Recurrence::result}) {
      part.*member = cut(whole.*member);
    }
    part.extras = cut(whole.extras.value());
    part.last_state = state_at(states, back);
    recur(plan, part);
    part.first_state = part.last_state;
  }
}

// Its tensors are [tokens of all sequences, heads, size]. The state comes after them.
void attend_linearly(Node& node, Recurrence::Rule rule, const auto& assign) {
  const std::vector<Extent> k = sizes_of(node.source(0));
  size_t last = 0;
  while (node.has_source(last + 1)) ++last;
  const Tensor state = node.source(last);
  const Extent sequences = state.rows().size;
  const std::array shape{sequences, ratio(k[1], sequences), k[2], k[3]};
  const std::vector state_shape{sequences, k[2], k[3], k[3]};
  Recurrence recurrence{.rule = rule, .first_state = reshaped(state, state_shape)};
  assign(recurrence, [&](size_t it) { return by_heads(reshaped(node.source(it), shape)); });
  recurrence.last_state = state_at(place_results(node, recurrence, shape, state_shape, 1), 0);
  if (rule != Recurrence::Rule::Probed) {
    recurrence.first_state = recurrence.first_state.transposed();
    recurrence.last_state = recurrence.last_state.transposed();
  }
  recur(node.plan(), recurrence);
}

void gated_attention(Node& node) {
  attend_linearly(node, Recurrence::Rule::Gated, [&](Recurrence& it, const auto& source) {
    std::tie(it.keys, it.values, it.queries, it.rates) =
        std::tuple(source(0), source(1), source(2), source(3));
    it.scale = node.real(0);
  });
}

void rwkv6(Node& node) {
  attend_linearly(node, Recurrence::Rule::Bonus, [&](Recurrence& it, const auto& source) {
    std::tie(it.keys, it.values, it.queries, it.rates) =
        std::tuple(source(0), source(1), source(2), source(4));
    const std::vector<Extent> k = sizes_of(it.keys);
    it.extras =
        repeated(repeated(reshaped(node.source(3), std::array{k[1], k[3]}), 1, k[2]), 0, k[0]);
  });
}

void rwkv7(Node& node) {
  attend_linearly(node, Recurrence::Rule::Probed, [&](Recurrence& it, const auto& source) {
    std::tie(it.queries, it.rates, it.keys, it.values, it.probes, it.extras) =
        std::tuple(source(0), source(1), source(2), source(3), source(4), source(5));
  });
}

void gated_delta_net(Node& node) {
  const Tensor values = node.source(2);
  const std::vector<Extent> v = sizes_of(values);
  // Sequences share queries and keys in runs, and heads in turn.
  const auto shared = [&](const Tensor& given) {
    const Tensor it = repeated(by_heads(given), 1, ratio(v[2], given.rows().size));
    return repeated(it, 1, ratio(v[0], given.dimensions[0].size));
  };
  const std::vector state_shape{v[0], v[2], v[3], v[3]};
  const Tensor state = node.source(5);
  ops::expect(state.span() == Tensor::packed(state.type, state_shape).span(), Shape,
              "It does not have one state for each sequence.");
  Recurrence recurrence{.rule = Recurrence::Rule::Delta,
                        .first_state = reshaped(state, state_shape),
                        .queries = shared(node.source(0)),
                        .keys = shared(node.source(1)),
                        .rates = by_heads(node.source(3)),
                        .values = by_heads(values),
                        .extras = by_heads(node.source(4)),
                        .scale = 1 / std::sqrt(static_cast<float>(v[3].value))};
  const Tensor states = place_results(node, recurrence, v, state_shape, node.integer(0));
  recur_keeping(node.plan(), recurrence, states);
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
  Recurrence recurrence{
      .rule = Recurrence::Rule::Selective,
      .queries = shared(node.source(5)),
      .keys = shared(node.source(4)),
      .rates = repeated(repeated(arranged(node.source(3), {2, 3}), 1, v[1]), 0, v[0]),
      .values = by_heads(values),
      .extras = arranged(node.source(2), {1, 3, 2, 0})};
  const Tensor kept = place_results(node, recurrence, v, {v[0], s[1], s[2], s[3]}, node.integer(0));

  // The state that is written last can hold the first until then.
  recurrence.first_state = state_at(kept, 0);
  const Extent size = s[1] * s[2] * s[3];
  get_rows(node.plan(), reshaped(states, std::array<Extent, 4>{1, 1, s[0], size}),
           arranged(node.source(6), {1, 2, 3}),
           reshaped(recurrence.first_state, std::array<Extent, 4>{1, 1, v[0], size}));
  recur_keeping(node.plan(), recurrence, kept);
}

constexpr auto operations = std::to_array<Operation>({
    {"SSM_CONV", filter_tokens},
    {"SSM_SCAN", selective_scan},
    {"GATED_DELTA_NET", gated_delta_net},
    {"GATED_LINEAR_ATTN", gated_attention},
    {"RWKV_WKV6", rwkv6},
    {"RWKV_WKV7", rwkv7},
});

}  // namespace

Operations recurrent_operations() {
  return operations;
}

}  // namespace plait::ggml
