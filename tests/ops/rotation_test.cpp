#include "ops/rotation.hpp"

#include <complex>

#include "ops/ops_test.hpp"

namespace plait::test {
namespace {

using ops::Type;
using Pairing = ops::Rotation::Pairing;

using Rotations = OpsTest;
PLAIT_ON_MACHINES(Rotations, true);

TEST_P(Rotations, PairsTurnByTheirPositionsAndGoToTheirPlaces) {
  constexpr int64_t pairs = 12;
  for (const Pairing pairing : {Pairing::Neighbours, Pairing::Halves}) {
    Dice dice(3);
    HostTensor input = dice.filled(dice.layout(Type::F32, {2, 3, 5, 2 * pairs}));
    HostTensor result(Type::F32, {2, 4, 5, 2 * pairs});
    HostTensor positions(Type::I32, {2, 3});
    HostTensor places(Type::I64, {3});
    for_each_position({2, 3}, [&](const Shape& at) { positions.set(at, dice.between(0, 100)); });
    for (const int64_t token : {0, 1, 2}) places.set({token}, std::array{3, 4, 0}[token]);
    const HostTensor before = result;
    std::vector<ops::Rotation::Pair> table;
    table.reserve(pairs);
    for (int pair = 0; pair < pairs; ++pair) table.push_back({1.0F / (pair + 1), pair % 2});
    run({&input, &result, &positions, &places}, [&](ops::Plan& plan) {
      rotate(plan,
             {input.tensor, result.tensor, positions.tensor, pairing, table, {}, 2, places.tensor});
    });

    for_each_position({2, 3, 5, pairs}, [&](const Shape& at) {
      const int64_t pair = at[3];
      const int64_t x = pairing == Pairing::Halves ? pair : 2 * pair;
      const int64_t y = x + (pairing == Pairing::Halves ? pairs : 1);
      const auto point = [&](const HostTensor& it, int64_t token) {
        return std::complex(it.get({at[0], token, at[2], x}), it.get({at[0], token, at[2], y}));
      };
      if (at[1] == 1) {  // Its place is out of range.
        ASSERT_EQ(result.bits(at), before.bits(at));
        return;
      }
      const auto turn = std::polar<Exact>(2, positions.get({pair % 2, at[1]}) / (pair + 1));
      ASSERT_LT(abs(point(result, places.get({at[1]})) - point(input, at[1]) * turn), 1e-4);
    });
  }
}

}  // namespace
}  // namespace plait::test
