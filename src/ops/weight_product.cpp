#include "ops/weight_lines.hpp"

namespace plait::ops {
namespace {

using Aspect = Misfit::Aspect;

void expect_operand(const Tensor& tensor, std::string_view name, bool may_be_quantized = false) {
  expect(tensor.rank() == 4, Aspect::Rank, "The rank of {} is {}, not 4.", name, tensor.rank());
  const Type type = tensor.type;
  expect(type == Type::F32 || type == Type::F16 || type == Type::BF16 ||
             (may_be_quantized && is_quantized(type)),
         Aspect::Type, "A product with weights does not take {} for {}.", name_of(type), name);
  expect_whole_blocks(tensor, name);
  expect(!tensor.is_in_panels || tensor.offset.value % 16 == 0, Aspect::Layout,
         "The panels of {} do not start at a multiple of 16 bytes.", name);
}

void check(const WeightProduct& product, const WeightProduct::Output& output) {
  expect_operand(output.weights, "the weights", true);
  expect_operand(output.result, "the result");
  const std::vector<int64_t> w = output.weights.shape();
  const std::vector<int64_t> i = product.input.shape();
  std::vector<int64_t> r{i[0], i[1], i[2], w[2]};
  bool fits = w[3] == i[3] && i[0] % w[0] == 0 && i[1] % w[1] == 0;
  if (product.choices) {
    const std::vector<int64_t> c = product.choices->shape();
    fits = w[3] == i[3] && w[0] == 1 && i[0] == 1 && i[1] == c[0] && (i[2] == 1 || i[2] == c[1]);
    r[2] = c[1];
  }
  expect(fits && output.result.shape() == r, Aspect::Shape,
         "The weights {} and the input {} do not give the result {}.", w, i, output.result.shape());
  if (output.addend) {
    expect_operand(*output.addend, "the addend");
    expect_same_shape(*output.addend, "the addend", output.result, "the result");
  }
  if (output.gate) {
    expect_operand(output.gate->weights, "the gate's weights", true);
    expect_same_shape(output.gate->weights, "the gate's weights", output.weights, "the others");
    expect(is_quantized(output.gate->weights.type) == is_quantized(output.weights.type),
           Aspect::Type, "Of the weights and those of their gate, only one is quantized.");
  }
}

void check(const WeightProduct& product) {
  expect_operand(product.input, "the input");
  if (const std::optional<Tensor>& choices = product.choices) {
    expect(choices->rank() == 2 && choices->type == Type::I32, Aspect::Type,
           "The choices of experts are not a matrix of I32.");
  }
  if (product.norm) {
    const Tensor& factors = product.norm->factors;
    expect_plain(factors, "the norm's factors");
    expect(factors.columns().size.value == product.input.columns().size.value &&
               factors.as_rows().planes().value == 1,
           Aspect::Shape, "The norm's factors {} are not one row of the input {}.", factors.shape(),
           product.input.shape());
  }
  for (const WeightProduct::Output& output : product.outputs) check(product, output);
}

bool can_share_kernel(const Tensor& a, const Tensor& b) {
  return is_quantized(a.type) == is_quantized(b.type) &&
         a.dimensions[0].size.value == b.dimensions[0].size.value &&
         a.dimensions[1].size.value == b.dimensions[1].size.value;
}

}  // namespace

void multiply_weights(Plan& plan, const WeightProduct& product) {
  check(product);
  for (std::vector<WeightProduct::Output> left = product.outputs; !left.empty();) {
    const Tensor first = left.front().weights;
    const auto joins = [&](const auto& it) { return can_share_kernel(it.weights, first); };
    WeightProduct joined = product;
    joined.outputs.clear();
    std::ranges::copy_if(left, std::back_inserter(joined.outputs), joins);
    std::erase_if(left, joins);
    WeightLines part(std::move(joined));
    part.route(plan);
    is_quantized(first.type) ? multiply_quantized_weights(plan, std::move(part))
                             : multiply_real_weights(plan, std::move(part));
  }
}

}  // namespace plait::ops
