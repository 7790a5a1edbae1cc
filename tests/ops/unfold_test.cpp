#include "ops/unfold.hpp"

#include "ops/ops_test.hpp"

namespace plait::test {
namespace {

using Windows = OpsTest;
PLAIT_ON_MACHINES(Windows, true);

TEST_P(Windows, AConvolutionSumsEachWindowsProducts) {
  Dice dice(5);
  const Shape volume{4, 9, 11};
  const ops::Slides slides{{{1, 0, 2}, {2, 1, 1}, {1, 2, 3}}};
  const auto packed = [](const Shape& shape) { return HostTensor(ops::Type::F32, shape).tensor; };
  HostTensor input = dice.filled(dice.layout(ops::Type::F32, {2, 3, 4, 9, 11}));
  HostTensor filters = dice.filled(packed({5, 3, 2, 3, 2}));
  HostTensor result(ops::Type::F32, {2, 5, 2, 5, 12});
  run({&input, &filters, &result}, [&](ops::Plan& plan) {
    convolve(plan, input.tensor, filters.tensor, result.tensor, slides);
  });
  for_each_position(result.tensor.shape(), [&](const Shape& at) {
    Exact sum = 0;
    for_each_position({3, 2, 3, 2}, [&](const Shape& in) {
      Shape from{at[0], in[0]};
      for (size_t axis = 0; axis < 3; ++axis) {
        const auto [step, padding, dilation] = slides[axis];
        from.push_back(at[2 + axis] * step + in[1 + axis] * dilation - padding);
        if (from.back() < 0 || from.back() >= volume[axis]) return;
      }
      sum += input.get(from) * filters.get({at[1], in[0], in[1], in[2], in[3]});
    });
    ASSERT_NEAR(result.get(at), sum, 1e-4);
  });
}

}  // namespace
}  // namespace plait::test
