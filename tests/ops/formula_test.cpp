#include "ops/formula.hpp"

#include <cmath>

#include "ops/ops_test.hpp"

namespace plait::test {
namespace {

using ops::Formula;
using ops::Type;

using Formulas = OpsTest;
PLAIT_ON_MACHINES(Formulas, true);

TEST_P(Formulas, OperandsAreRepeatedToTheResultsShape) {
  Dice dice(1);
  const Shape shape{4, 6, 35};
  HostTensor a = dice.filled(dice.layout(Type::F16, shape));
  HostTensor b = dice.filled(dice.layout(Type::F32, {2, 1, 7}));
  HostTensor result(dice.layout(Type::F32, shape));
  run({&a, &b, &result}, [&](ops::Plan& plan) {
    evaluate(plan, Formula(a.tensor) * b.tensor + Formula::position(result.tensor, 1) * 2.0F,
             result.tensor);
  });
  for_each_position(shape, [&](const Shape& at) {
    ASSERT_NEAR(result.get(at), a.get(at) * b.get({at[0] % 2, 0, at[2] % 7}) + 2 * at[1], 1e-5);
  });
}

TEST_P(Formulas, RowsAreReducedInPlaceOrToOneColumn) {
  Dice dice(2);
  for (const int64_t columns : {3, 2501}) {
    HostTensor x = dice.filled(dice.layout(Type::F32, {5, columns}));
    const HostTensor given = x;
    HostTensor sums(Type::F32, {5, 1});
    run({&x, &sums}, [&](ops::Plan& plan) {
      const Formula below = Formula(x.tensor) - 2.0F;
      evaluate(plan, below.row_sum(), sums.tensor);
      evaluate(plan, below - below.row_maximum(), x.tensor);
    });
    for (int64_t row = 0; row < 5; ++row) {
      Exact sum = 0;
      Exact greatest = -1;
      for (int64_t i = 0; i < columns; ++i) {
        sum += given.get({row, i}) - 2;
        greatest = std::max(greatest, given.get({row, i}));
      }
      EXPECT_NEAR(sums.get({row, 0}), sum, 1e-5 * columns);
      for (int64_t i = 0; i < columns; ++i)
        ASSERT_NEAR(x.get({row, i}), given.get({row, i}) - greatest, 1e-6);
    }
  }
}

TEST_P(Formulas, ExponentialsHoldOverTheirWholeRange) {
  const std::vector<float> values{-INFINITY, -200, -80, -3, -0.19F, 1e-6F, 0.21F, 0.35F, 20, 88.7F};
  const Shape shape{std::ssize(values) + 2};
  HostTensor x(Type::F32, shape);
  HostTensor exp(Type::F32, shape);
  HostTensor tanh(Type::F32, shape);
  for (int64_t i = 0; i < shape[0]; ++i)
    x.set({i}, i < 2 ? std::array{NAN, 89.0F}[i] : values[i - 2]);
  run({&x, &exp, &tanh}, [&](ops::Plan& plan) {
    evaluate(plan, Formula::call("exp", {x.tensor}), exp.tensor);
    evaluate(plan, Formula::call("tanh", {x.tensor}), tanh.tensor);
  });
  EXPECT_TRUE(std::isnan(exp.get({0})));
  EXPECT_EQ(exp.get({1}), INFINITY);
  for (int64_t i = 2; i < shape[0]; ++i) {
    const float value = values[i - 2];
    EXPECT_NEAR(exp.get({i}), std::exp(value), 1e-6 * std::exp(value)) << value;
    EXPECT_NEAR(tanh.get({i}), std::tanh(value), 2e-6 * std::abs(std::tanh(value))) << value;
  }
}

TEST(Formula, RefusesOperandsThatDoNotDivideTheResult) {
  expect_misfit(ops::Misfit::Aspect::Shape, "4 positions", [](ops::Plan& plan) {
    evaluate(plan, ops::Tensor::packed(Type::F32, {4}), ops::Tensor::packed(Type::F32, {6}));
  });
}

}  // namespace
}  // namespace plait::test
