// Matrix products and attention.
#include "api/ggml/operations/operations.hpp"
#include "ops/attention.hpp"
#include "ops/convert.hpp"
#include "ops/sequential.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Tensor;
using enum ops::Misfit::Aspect;

// The coarsest type to which an input may be rounded.
enum class Precision : int32_t { Any = 0, F32 = 10, BF16 = 15, F16 = 20, EightBits = 30 };

void outer_product(Node& node) {
  const Tensor weights = decoded(node.plan(), node.source(0));
  multiply_weights(node.plan(),
                   {node.source(1).transposed(), {{weights.transposed(), node.result()}}});
}

void attend(Node& node) {
  const auto by_heads = [](const Tensor& it) { return with_fixed_size(with_fixed_size(it, 1), 3); };
  ops::Attention attention{.queries = by_heads(node.source(0)),
                           .keys = by_heads(node.source(1)),
                           .values = by_heads(node.source(2)),
                           .result = by_heads(arranged(node.result(), {0, 2, 1, 3})),
                           .scale = node.real(0),
                           .max_bias = node.real(1),
                           .soft_cap = node.real(2)};
  if (node.has_source(3)) attention.mask = node.source(3);
  if (node.has_source(4)) attention.sinks = arranged(node.source(4), {3});
  node.integer(3);  // The precision of sums, which are always F32.
  node.integer(4);  // A promise of how few keys the mask leaves.
  attend(node.plan(), attention);
}

void multiply(Node& node) {
  multiply_weights(node.plan(), product_of(node));
}

constexpr auto operations = std::to_array<Operation>({
    {"MUL_MAT", multiply},
    {"MUL_MAT_ID", multiply},
    {"OUT_PROD", outer_product},
    {"SOLVE_TRI",
     +[](Node& it) { solve_triangular(it.plan(), it.source(0), it.source(1), it.result()); }},
    {"FLASH_ATTN_EXT", attend},
});

}  // namespace

ops::WeightProduct product_of(Node& node) {
  Tensor weights = node.source(0);
  Tensor input = node.source(1);
  Tensor result = node.result();
  node.integer(0);  // The precision of sums, which are always F32.
  ops::expect(node.integer(1) <= 1, Attribute, "Its hint {} is unknown.", node.integer(1));
  const auto precision = Precision{node.integer(3)};
  ops::expect(precision == Precision::Any || precision >= Precision::EightBits ||
                  !is_quantized(weights.type),
              Attribute, "It forbids rounding the input to eight bits.");
  if (is_weight(node.raw_source(0))) {
    weights = with_fixed_layout(weights);
    result = with_fixed_columns(result);
  }
  if (is_weight(node.raw_source(0)) || is_quantized(weights.type)) {
    weights = with_fixed_columns(weights);
    input = with_fixed_columns(input);
  }
  ops::WeightProduct product{input, {{weights, result}}};
  product.keeps_input_exact = precision == Precision::F32 ||
                              (precision == Precision::BF16 && weights.type == ops::Type::F16);
  if (operation_of(node.raw()) == "MUL_MAT_ID") product.choices = arranged(node.source(2), {2, 3});
  return product;
}

Operations product_operations() {
  return operations;
}

}  // namespace plait::ggml
