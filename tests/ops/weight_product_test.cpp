#include "ops/weight_product.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "ops/ops_test.hpp"
#include "ops/panels.hpp"
#include "ops/quantized_tensor.hpp"

namespace plait::test {
namespace {

using enum ops::Type;

struct Case {
  ops::Type type = Q4_0;
  Shape weights;  // Planes, rows and blocks of the depth.
  Shape input;    // Planes and lines.
  bool is_in_panels = false;
  bool is_fused = false;  // With a norm, a gate, an addend and a second output.
  int64_t slots = 0;      // For experts.
};

double dot(const float* a, const std::vector<float>& b) {
  return std::inner_product(b.begin(), b.end(), a, 0.0);
}

double open_gate(double x, bool is_gelu) {
  if (!is_gelu) return x / (1 + std::exp(-x));
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

class WeightProducts : public OpsTest {
 protected:
  void check(uint64_t seed, const Case& it) {
    SCOPED_TRACE(
        fmt::format("seed {}: {} {} times {}", seed, name_of(it.type), it.weights, it.input));
    Dice dice(seed);
    const int64_t rows = it.weights[2];
    const int64_t depth = it.weights[3] * block_size(it.type);
    const auto make_weights = [&](ops::Type type, int64_t count) {
      const Shape shape{it.weights[0], it.weights[1], count, depth};
      return random_tensor(
          dice, it.is_in_panels ? HostTensor(type, shape).tensor : row_layout(dice, type, shape));
    };
    HostTensor weights = make_weights(it.type, rows);
    HostTensor gate = make_weights(it.type, rows);
    HostTensor more = make_weights(is_quantized(it.type) ? Q8_0 : F32, 16);
    HostTensor input =
        dice.filled(row_layout(dice, F32, {it.input[0], it.input[1], it.input[2], depth}));
    HostTensor factors = dice.filled(ops::Tensor::packed(F32, {1, 1, 1, depth}));
    const Shape lines{it.input[0], it.input[1], it.slots != 0 ? it.slots : it.input[2]};
    HostTensor result(row_layout(dice, F32, {lines[0], lines[1], lines[2], rows}));
    HostTensor more_result(F32, {lines[0], lines[1], lines[2], 16});
    HostTensor addend = dice.filled(row_layout(dice, F32, result.tensor.shape()));
    HostTensor choices(dice.layout(I32, {lines[1], lines[2]}));
    for_each_position(choices.tensor.shape(), [&](const Shape& at) {
      choices.set(at, dice.between(0, it.weights[1] - 1));
    });
    const bool is_gelu = dice.chance(2);
    constexpr float epsilon = 0.1F;

    const Values w(weights), g(gate), m(more), x(input), f(factors), a(addend);  // NOLINT
    std::vector<float> expected;
    std::vector<float> more_expected;
    for_each_position(lines, [&](const Shape& at) {
      const float* given = x.row(at[0], at[1], at[2] % it.input[2]);
      std::vector<float> line(given, given + depth);
      const double root = std::sqrt(dot(given, line) / depth + epsilon);
      for (int64_t k = 0; it.is_fused && k < depth; ++k) line[k] *= f.all[k] / root;
      const int64_t plane = it.slots != 0 ? static_cast<int64_t>(choices.get({at[1], at[2]}))
                                          : at[1] * it.weights[1] / lines[1];
      const auto product = [&](const Values& matrix, int64_t row) {
        return dot(matrix.row(at[0] * it.weights[0] / lines[0], plane, row), line);
      };
      for (int64_t row = 0; row < rows; ++row) {
        expected.push_back(it.is_fused ? product(w, row) * open_gate(product(g, row), is_gelu) +
                                             a.row(at[0], at[1], at[2])[row]
                                       : product(w, row));
      }
      for (int64_t row = 0; row < 16; ++row) more_expected.push_back(product(m, row));
    });

    for (HostTensor* matrix : {&weights, &gate, &more}) {
      if (it.is_in_panels && can_lie_in_panels(matrix->tensor)) *matrix = in_panels(*matrix);
    }
    run({&weights, &gate, &more, &input, &factors, &result, &more_result, &addend, &choices},
        [&](ops::Plan& plan) {
          ops::WeightProduct product{input.tensor, {{weights.tensor, result.tensor}}};
          if (it.slots != 0) product.choices = choices.tensor;
          if (it.is_fused) {
            product.norm = {factors.tensor, epsilon};
            product.outputs[0].addend = addend.tensor;
            product.outputs[0].gate = {gate.tensor,
                                       is_gelu ? ops::GateFunction::Gelu : ops::GateFunction::Silu};
            product.outputs.push_back({more.tensor, more_result.tensor});
          }
          multiply_weights(plan, product);
        });
    const double tolerance = is_quantized(it.type) || GetParam().target.is_gpu() ? 0.04 : 1e-4;
    EXPECT_TRUE(are_near(result, expected, it.is_fused ? 3 * tolerance : tolerance));
    if (it.is_fused) {
      EXPECT_TRUE(are_near(more_result, more_expected, tolerance));
    }
  }
};

TEST_P(WeightProducts, EachQuantizedTypeGivesOneLine) {
  for (const ops::Type type : quantized_types_for(GetParam())) {
    check(1, {type, {1, 1, 37, 600 / block_size(type)}, {1, 1, 1}, true});
  }
}

TEST_P(WeightProducts, FewAndManyLinesAgreeWithTheReference) {
  check(2, {Q4_K, {1, 1, 40, 3}, {1, 1, 7}, true});
  check(3, {Q6_K, {1, 1, 40, 3}, {1, 1, 35}, true});
  check(4, {Q4_1, {1, 1, 17, 1}, {1, 1, 300}, true});
  check(5, {F16, {2, 1, 9, 70}, {4, 3, 2}});
  check(6, {F32, {1, 2, 9, 70}, {2, 4, 11}});
}

TEST_P(WeightProducts, NormGateAddendAndASecondOutputAreFused) {
  check(7, {Q4_0, {1, 1, 50, 9}, {1, 1, 1}, true, true});
  check(8, {Q5_0, {1, 1, 50, 9}, {1, 1, 34}, true, true});
  check(9, {BF16, {1, 1, 50, 90}, {1, 1, 1}, true, true});
}

TEST_P(WeightProducts, EachLineMeetsTheExpertsThatItChose) {
  check(10, {MXFP4, {1, 5, 32, 3}, {1, 1, 1}, true, false, 2});
  check(11, {Q4_0, {1, 3, 20, 2}, {1, 30, 2}, false, false, 2});
  check(12, {F16, {1, 3, 20, 40}, {1, 9, 1}, false, false, 3});
  check(13, {Q4_K, {1, 2, 80, 1}, {1, 40, 1}, true, true, 2});
}

TEST_P(WeightProducts, AgreesWithTheReferenceOnRandomCases) {
  for (const uint64_t seed : seeds(1)) {
    Dice dice(seed);
    Case it{.type = dice.chance(4) ? dice.one_of<ops::Type>({F16, BF16, F32})
                                   : dice.one_of(quantized_types),
            .is_in_panels = dice.chance(2),
            .is_fused = dice.chance(3),
            .slots = dice.chance(4) ? dice.between(1, 3) : 0};
    const int64_t lines = dice.one_of<int64_t>({1, dice.between(2, 8), dice.between(9, 70)});
    it.weights = {it.slots != 0 ? 1 : dice.between(1, 2), dice.between(1, 3), dice.between(8, 70),
                  dice.between(1, is_quantized(it.type) ? 800 / block_size(it.type) : 200)};
    it.input = it.slots != 0 ? Shape{1, lines, dice.chance(2) ? 1 : it.slots}
                             : Shape{it.weights[0] * dice.between(1, 2),
                                     it.weights[1] * dice.between(1, 2), lines};
    check(seed, it);
  }
}

TEST_P(WeightProducts, TheLargestCodesOverflowNothing) {
  for (const auto& [type, codes] :
       {std::pair(Q4_0, 0xff), {Q5_0, 0xff}, {Q6_K, 0xff}, {Q8_0, 0x80}}) {
    Dice dice(0);
    HostTensor weights = random_tensor(dice, ops::Tensor::packed(type, {1, 1, 16, 256}), codes);
    const Values values(weights);
    weights = in_panels(weights);
    HostTensor input(F32, {1, 1, 1, 256});
    for (int64_t k = 0; k < 256; ++k) input.set({0, 0, 0, k}, -1);
    std::vector<float> expected(16);
    for (int row = 0; row < 16; ++row)
      expected[row] = dot(values.row(0, 0, row), Values(input).all);
    HostTensor result(F32, {1, 1, 1, 16});
    run({&weights, &input, &result}, [&](ops::Plan& plan) {
      multiply_weights(plan, {input.tensor, {{weights.tensor, result.tensor}}});
    });
    EXPECT_TRUE(are_near(result, expected, 1e-4)) << name_of(type);
  }
}

TEST_P(WeightProducts, AChoiceThatNamesNoExpertGivesZeros) {
  Dice dice(0);
  HostTensor weights = random_tensor(dice, ops::Tensor::packed(Q8_0, {1, 2, 16, 32}));
  for (const int64_t tokens : {1, 5}) {
    HostTensor input = dice.filled(ops::Tensor::packed(F32, {1, tokens, 1, 32}));
    HostTensor result = dice.filled(ops::Tensor::packed(F32, {1, tokens, 3, 16}));
    HostTensor choices(I32, {tokens, 3});
    for_each_position({tokens, 3},
                      [&](const Shape& at) { choices.set(at, std::array{-1, 1, 2}[at[1]]); });
    run({&weights, &input, &result, &choices}, [&](ops::Plan& plan) {
      multiply_weights(plan, {input.tensor, {{weights.tensor, result.tensor}}, {}, choices.tensor});
    });
    for_each_position(result.tensor.shape(), [&](const Shape& at) {
      EXPECT_EQ(result.get(at) == 0, at[2] != 1) << testing::PrintToString(at);
    });
  }
}

PLAIT_ON_MACHINES(WeightProducts, true);

TEST(WeightProductMisfits, NameTheirCause) {
  const auto expect_refused = [](auto aspect, const std::string& text, const ops::Tensor& weights) {
    expect_misfit(aspect, text, [&](ops::Plan& plan) {
      multiply_weights(plan, {ops::Tensor::packed(F32, {1, 1, 2, 48}),
                              {{weights, ops::Tensor::packed(F32, {1, 1, 2, 8})}}});
    });
  };
  using Aspect = ops::Misfit::Aspect;
  expect_refused(Aspect::Layout, "whole blocks of 32", ops::Tensor::packed(Q4_0, {1, 1, 8, 48}));
  expect_refused(Aspect::Shape, "do not give", ops::Tensor::packed(F16, {1, 1, 9, 48}));
  expect_refused(Aspect::Type, "does not take I8", ops::Tensor::packed(I8, {1, 1, 8, 48}));
}

TEST(Panels, GiveBackTheirRowsExactly) {
  Dice dice(0);
  for (const ops::Type type : quantized_types) {
    const HostTensor rows = random_tensor(dice, ops::Tensor::packed(type, {1, 1, 21, 512}));
    const HostTensor panels = in_panels(rows);
    EXPECT_EQ(panels.bytes.size(), rows.tensor.bytes() / 21 * 32);
    HostTensor back(rows.tensor);
    arrange_in_rows(rows.tensor, reinterpret_cast<const std::byte*>(panels.bytes.data()),
                    reinterpret_cast<std::byte*>(back.bytes.data()));
    EXPECT_EQ(back.bytes, rows.bytes) << name_of(type);
  }
}

}  // namespace
}  // namespace plait::test
