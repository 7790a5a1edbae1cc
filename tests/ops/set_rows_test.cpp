#include "ops/set_rows.hpp"

#include "ops/ops_test.hpp"
#include "support/errors.hpp"

namespace plait::test {
namespace {

using enum ops::Type;

class SetRows : public OpsTest {
 protected:
  void set_rows(HostTensor& rows, HostTensor& indices, HostTensor& data, ops::BadIndex bad_index) {
    run({&rows, &indices, &data}, [&](ops::Plan& plan) {
      ops::set_rows(plan, rows.tensor, indices.tensor, data.tensor, bad_index);
    });
  }
};

TEST_P(SetRows, AgreesWithTheReferenceOnRandomLayouts) {
  for (const uint64_t seed : seeds(8)) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Shape batches{dice.between(1, 2), dice.between(1, 3), dice.between(1, 9)};
    const Shape shape{batches[0] * dice.between(1, 2), batches[1] * dice.between(1, 3), batches[2],
                      dice.one_of<int64_t>({1, 64, dice.between(2, 90)})};
    const int64_t count = shape[2] + dice.between(0, 5);
    HostTensor rows = dice.filled(dice.layout(F32, shape));
    HostTensor data =
        dice.filled(dice.layout(dice.one_of(plain_types), {shape[0], shape[1], count, shape[3]}));
    HostTensor indices(dice.layout(dice.chance(3) ? I32 : I64, batches));
    for_each_position(batches, [&](const Shape& at) {
      indices.set(at, (2 * at[0] + 3 * at[1] + count - at[2]) % count);
    });

    HostTensor expected = data;
    for_each_position(shape, [&](const Shape& at) {
      const auto row =
          static_cast<int64_t>(indices.get({at[0] % batches[0], at[1] % batches[1], at[2]}));
      expected.set({at[0], at[1], row, at[3]}, rows.get(at));
    });
    set_rows(rows, indices, data, ops::BadIndex::FailsRun);
    EXPECT_TRUE(are_same(data, expected))
        << describe(rows.tensor) << " into " << describe(data.tensor);
  }
}

TEST_P(SetRows, LeavesOutARowWhoseIndexIsOutOfRange) {
  for (const int64_t bad : {int64_t{-1}, int64_t{3}, (int64_t{1} << 32) + 1}) {
    HostTensor rows = Dice(1).filled(ops::Tensor::packed(F32, {1, 1, 2, 5}));
    HostTensor data(F32, {1, 1, 3, 5});
    HostTensor indices(I64, {1, 1, 2});
    indices.set({0, 0, 0}, bad);
    indices.set({0, 0, 1}, 2);
    HostTensor expected = data;
    for (int64_t column = 0; column < 5; ++column)
      expected.set({0, 0, 2, column}, rows.get({0, 0, 1, column}));

    EXPECT_THAT([&] { set_rows(rows, indices, data, ops::BadIndex::FailsRun); },
                fails_with(ErrorKind::InvalidArgument,
                           fmt::format("index {} is outside the data's 3 rows", bad)));
    EXPECT_TRUE(are_same(data, expected));
    set_rows(rows, indices, data, ops::BadIndex::IsSkipped);
    EXPECT_TRUE(are_same(data, expected));
  }
}

PLAIT_ON_MACHINES(SetRows, true);

}  // namespace
}  // namespace plait::test
