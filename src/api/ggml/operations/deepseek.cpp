// The index of DeepSeek's sparse attention, and its residual connections of several streams.
#include "api/ggml/operations/operations.hpp"
#include "ops/convert.hpp"
#include "ops/product.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Extent;
using ops::Formula;
using ops::Tensor;
using enum ops::Misfit::Aspect;

constexpr int64_t most_scores = 16 << 20;
constexpr int64_t most_streams = 16;
constexpr int32_t most_balancing_rounds = 256;

// How much each token wants each key: a weighted sum, over its heads, of their positive scores.
void score_keys(Node& node) {
  const Tensor queries = node.source(0);
  const Tensor result = node.result();
  const std::vector<Extent> q = sizes_of(queries);
  const Extent length = result.columns().size;
  const Tensor keys = decoded(node.plan(), arranged(node.source(1), {0, 2, 1, 3}));
  const int64_t run =
      std::clamp<int64_t>(most_scores / (q[0] * q[2] * length).value, 1, q[1].value);
  const Tensor room =
      node.plan().scratch(Tensor::packed(ops::Type::F32, {q[0], run, length, q[2]}));
  for (int64_t first = 0; first < q[1].value; first += run) {
    const Extent tokens{std::min(run, q[1].value - first), true};
    const auto part = [&](const Tensor& it, std::initializer_list<size_t> axes) {
      return sliced(arranged(it, axes), 1, first, tokens);
    };
    const Tensor scores = reshaped(room, std::array{q[0], tokens, length, q[2]});
    multiply(node.plan(),
             {repeated(arranged(keys, {0, 2, 3}), 1, tokens), part(queries, {0, 1, 3, 2}), scores});
    const Formula weighted = call("relu", scores) * part(node.source(2), {0, 2, 1, 3});
    evaluate(node.plan(), weighted.row_sum() + part(node.source(3), {0, 2, 3, 1}),
             part(result, {0, 2, 3, 1}));
  }
}

// Of a tensor [1, tokens, streams, width].
Formula sum_of_streams(const Tensor& streams, const auto& weight) {
  const int64_t count = streams.rows().size.value;
  ops::expect(count <= most_streams, Shape, "It has more than {} streams.", most_streams);
  Formula sum = 0.0F;
  for (int64_t it = 0; it < count; ++it) sum = sum + weight(it) * sliced(streams, 2, it, 1);
  return sum;
}

// From [1, 1, tokens, columns].
Tensor as_one_stream(const Tensor& tensor) {
  return arranged(tensor, {0, 2, 1, 3});
}

void merge_streams(Node& node) {
  const Tensor weights = node.source(1);
  const bool is_gated = node.integer(1) != 0;
  const Formula sum = sum_of_streams(node.source(0), [&](int64_t stream) -> Formula {
    if (is_gated) return call("sigmoid", sliced(weights, 2, stream, 1));
    return sliced(as_one_stream(weights), 3, stream, 1);
  });
  evaluate(node.plan(), sum * node.real(0), as_one_stream(node.result()));
}

void add_to_streams(Node& node) {
  const Tensor streams = node.source(1);
  const Formula kept = !node.has_source(3) ? streams : sum_of_streams(streams, [&](int64_t stream) {
    return Formula(sliced(node.source(3), 2, stream, 1).transposed());
  });
  const Formula added = as_one_stream(node.source(0));
  evaluate(node.plan(), added * as_one_stream(node.source(2)).transposed() + kept, node.result());
}

// Sinkhorn's iteration makes each token's matrix of weights nearly doubly stochastic.
void balance_streams(Node& node) {
  const Tensor result = arranged(node.result(), {1, 2, 3});
  const Extent streams = result.columns().size;
  const auto square = [&](size_t source) {
    const Tensor rows = arranged(node.source(source), {2, 3});
    return split(sliced(rows, 1, 2 * streams.value, streams * streams), 1, streams);
  };
  const float epsilon = node.real(0);
  const int32_t rounds = node.integer(1);
  ops::expect(rounds <= most_balancing_rounds, Attribute, "It has {} rounds.", rounds);
  const Tensor scale = sliced(arranged(node.source(1), {1, 2, 3}), 2, 2, 1);
  const Formula logits = Formula(square(0)) * scale + square(2);
  const Formula weights = call("exp", logits - logits.row_maximum());
  evaluate(node.plan(), weights / weights.row_sum() + epsilon, result);
  for (int32_t turn = 1; turn < 2 * rounds; ++turn) {
    const Tensor rows = turn % 2 == 0 ? result : result.transposed();
    evaluate(node.plan(), rows / (Formula(rows).row_sum() + epsilon), rows);
  }
}

constexpr auto operations = std::to_array<Operation>({
    {"LIGHTNING_INDEXER", score_keys},
    {"DSV4_HC_PRE", merge_streams},
    {"DSV4_HC_POST", add_to_streams},
    {"DSV4_HC_COMB", balance_streams},
});

}  // namespace

Operations deepseek_operations() {
  return operations;
}

}  // namespace plait::ggml
