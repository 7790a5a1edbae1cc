// Quantized tensors in the operations that copy rows.
#include "ops/convert.hpp"
#include "ops/get_rows.hpp"
#include "ops/ops_test.hpp"
#include "ops/quantized_tensor.hpp"
#include "ops/set_rows.hpp"

namespace plait::test {
namespace {

using enum ops::Type;

using QuantizedRows = OpsTest;

TEST_P(QuantizedRows, EachTypeDecodesAsTheReferenceDoes) {
  Dice dice(0);
  for (const ops::Type type : quantized_types_for(GetParam())) {
    HostTensor source = random_tensor(dice, row_layout(dice, type, {2, 1, 3, 512}));
    HostTensor result(F32, source.tensor.shape());
    run({&source, &result}, [&](ops::Plan& plan) { convert(plan, source.tensor, result.tensor); });
    EXPECT_TRUE(are_near(result, Values(source).all, 1e-6)) << name_of(type);
  }
}

TEST_P(QuantizedRows, RowsAreFetchedFromAnyTable) {
  Dice dice(1);
  for (const ops::Type type : {F16, Q5_0, Q6_K}) {
    HostTensor table = random_tensor(dice, ops::Tensor::packed(type, {1, 2, 32, 256}));
    const Values values(table);
    if (is_quantized(type)) table = in_panels(table);
    HostTensor indices(I32, {1, 2, 4});
    std::vector<float> expected;
    for_each_position(indices.tensor.shape(), [&](const Shape& at) {
      const int64_t row = at[2] == 0 ? 33 * at[1] - 1 : dice.between(0, 31);
      indices.set(at, row);
      for (int i = 0; i < 256; ++i)
        expected.push_back(at[2] == 0 ? 0 : values.row(0, at[1], row)[i]);
    });
    HostTensor result(F32, {1, 2, 4, 256});
    run({&table, &indices, &result},
        [&](ops::Plan& plan) { get_rows(plan, table.tensor, indices.tensor, result.tensor); });
    EXPECT_TRUE(are_near(result, expected, 1e-6)) << name_of(type);
  }
}

TEST_P(QuantizedRows, StoredRowsAreWithinAStepOfTheirValues) {
  Dice dice(2);
  // The root of the mean square is about a half.
  const std::map<ops::Type, double> tolerances{{Q4_0, 0.25},  {Q4_1, 0.135}, {Q5_0, 0.125},
                                               {Q5_1, 0.065}, {Q8_0, 0.009}, {IQ4_NL, 0.25}};
  for (const ops::Type type : quantized_types_for(GetParam())) {
    if (!tolerances.contains(type)) continue;
    HostTensor rows = dice.filled(row_layout(dice, F32, {1, 1, 2, 96}));
    for (int64_t column = 0; column < 32; ++column) rows.set({0, 0, 0, column}, 0);
    HostTensor indices(I64, {1, 1, 2});
    indices.set({0, 0, 0}, 1);
    indices.set({0, 0, 1}, 0);
    HostTensor cache(type, {1, 1, 2, 96});
    run({&rows, &indices, &cache}, [&](ops::Plan& plan) {
      set_rows(plan, rows.tensor, indices.tensor, cache.tensor, ops::BadIndex::IsSkipped);
    });
    std::vector<float> expected = Values(rows).all;
    std::ranges::rotate(expected, expected.begin() + 96);
    EXPECT_TRUE(are_near(cache, expected, tolerances.at(type))) << name_of(type);
  }
}

TEST_P(QuantizedRows, ACopyKeepsTheBlocks) {
  Dice dice(3);
  HostTensor source = random_tensor(dice, row_layout(dice, Q3_K, {2, 1, 3, 256}));
  HostTensor copy(Q3_K, source.tensor.shape());
  run({&source, &copy}, [&](ops::Plan& plan) { convert(plan, source.tensor, copy.tensor); });
  EXPECT_TRUE(are_near(copy, Values(source).all, 0));
}

PLAIT_ON_MACHINES(QuantizedRows, true);

TEST(QuantizedRowMisfits, NameTheirCause) {
  expect_misfit(ops::Misfit::Aspect::Type, "cannot be rounded to Q4_K", [](ops::Plan& plan) {
    convert(plan, ops::Tensor::packed(F32, {1, 256}), ops::Tensor::packed(Q4_K, {1, 256}));
  });
}

}  // namespace
}  // namespace plait::test
