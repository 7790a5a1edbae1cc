#include "ops/convert.hpp"

#include <cmath>
#include <numeric>

#include "ops/ops_test.hpp"

namespace plait::test {
namespace {

using enum ops::Type;

class Convert : public OpsTest {
 protected:
  void check(HostTensor source, const ops::Tensor& layout) {
    SCOPED_TRACE(describe(source.tensor) + " to " + describe(layout));
    HostTensor actual(layout);
    HostTensor expected(layout);
    for_each_position(layout.shape(), [&](const Shape& at) { expected.set(at, source.get(at)); });
    run({&source, &actual},
        [&](ops::Plan& plan) { ops::convert(plan, source.tensor, actual.tensor); });
    EXPECT_TRUE(are_same(actual, expected));
  }

  void check_to_every_type(ops::Type type, const std::vector<uint64_t>& values) {
    const Shape shape{static_cast<int64_t>(values.size())};
    HostTensor source(type, shape);
    for_each_position(shape, [&](const Shape& at) { source.set_bits(at, values[at[0]]); });
    for (const ops::Type to : plain_types) check(source, HostTensor(to, shape).tensor);
  }
};

using ConvertValues = Convert;

TEST(Reference, KnowsTheFormats) {
  EXPECT_EQ(decode(F16, 0x7bff), 65504);
  EXPECT_EQ(decode(BF16, 0xc049), -3.140625);
  EXPECT_EQ(decode(F8E4M3, 0x7e), 448);
  EXPECT_EQ(decode(F8E4M3, 0x01), 0x1p-9);
  EXPECT_EQ(decode(F8E5M2, 0x7b), 57344);
  EXPECT_EQ(decode(I4, 0x8), -8);
  EXPECT_EQ(encode(F16, 2049), 0x6800);
  EXPECT_EQ(encode(F16, 65520), 0x7c00);
  EXPECT_EQ(encode(F32, 0.1L), std::bit_cast<uint32_t>(0.1F));
  EXPECT_EQ(encode(F64, -0.1L), std::bit_cast<uint64_t>(-0.1));
  EXPECT_EQ(encode(I8, -2.5), 0xfe);
  EXPECT_EQ(encode(U64, 1e30), UINT64_MAX);
}

TEST_P(ConvertValues, EveryValueOfANarrowTypeIsRight) {
  for (const ops::Type type : plain_types) {
    if (bits_of(type) > 16) continue;
    std::vector<uint64_t> values(1 << bits_of(type));
    std::iota(values.begin(), values.end(), 0);
    check_to_every_type(type, values);
  }
}

// Rounding twice shows only just beside a tie of the narrower type.
TEST_P(ConvertValues, WideTypesAreRoundedOnceAndSaturate) {
  for (const ops::Type type : {U32, I32, U64, I64, F32, F64}) {
    std::vector<uint64_t> values{encode(type, INFINITY), encode(type, -INFINITY), encode(type, NAN),
                                 encode(type, -0.0)};
    for (int exponent = -152; exponent <= 130;
         exponent += std::abs(exponent) < 66 || std::abs(exponent) > 124 ? 1 : 8) {
      for (const int mantissa : {0, 2, 3, 7, 10, 23, 52}) {
        const Exact half_step = ldexpl(1, -mantissa - 1);
        for (const Exact tie :
             {1 + half_step, -1 - 3 * half_step, 2 - half_step, Exact{1}, Exact{-1}}) {
          const uint64_t bits = encode(type, ldexpl(tie, exponent));
          values.insert(values.end(), {bits - 1, bits, bits + 1});
        }
      }
    }
    check_to_every_type(type, values);
  }
}

TEST_P(ConvertValues, BetweenEqualTypesTheBitsStay) {
  HostTensor source(BF16, {2});
  source.set_bits({0}, 0x7f81);
  source.set_bits({1}, 0xff93);
  HostTensor copy(BF16, {2});
  run({&source, &copy}, [&](ops::Plan& plan) { ops::convert(plan, source.tensor, copy.tensor); });
  EXPECT_EQ(copy.bytes, source.bytes);
}

TEST_P(Convert, AgreesWithTheReferenceOnRandomLayouts) {
  for (const uint64_t seed : seeds(24)) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Shape shape(dice.between(1, 4));
    for (int64_t room = 30'000; int64_t& size : shape) {
      size = std::min(dice.one_of<int64_t>({1, 2, dice.between(3, 9), 32, dice.between(10, 300)}),
                      room);
      room /= size;
    }
    HostTensor source(dice.layout(dice.one_of(plain_types), shape));
    for_each_position(
        shape, [&](const Shape& at) { source.set(at, dice.between(-3000, 3000) / Exact{16}); });
    check(source, dice.layout(dice.one_of(plain_types), shape));
  }
}

TEST_P(Convert, TransposesRunsOfManyTiles) {
  check(Dice(1).filled({F32, {{19, 1}, {12'001, 19}}}), {F64, {{19, 12'001}, {12'001, 1}}});
}

TEST_P(Convert, TransposesNibblesAndLeavesTheirNeighboursAlone) {
  const HostTensor source = Dice(1).filled({I4, {{67, 1}, {35, 69}}});
  check(source, {U4, {{67, 37}, {35, 1}}});
  check(source, {I4, {{67, 36}, {35, 1}}});
}

TEST(ConvertChecks, RefuseOtherShapesAndComplexTypes) {
  using enum ops::Misfit::Aspect;
  const auto convert = [](const ops::Tensor& to) {
    return [to](ops::Plan& plan) { ops::convert(plan, ops::Tensor::packed(F32, {2, 3}), to); };
  };
  expect_misfit(Shape, "[3, 2]", convert(ops::Tensor::packed(F16, {3, 2})));
  expect_misfit(Rank, "[6]", convert(ops::Tensor::packed(F16, {6})));
  expect_misfit(Type, "complex", convert(ops::Tensor::packed(C64, {2, 3})));
}

TEST(Overlap, IsToldFromBlocksOfOneMatrix) {
  const auto block = [](int64_t row, int64_t column) {
    return ops::Tensor{F32, {{8, 100}, {32, 1}}, 0, 4 * (100 * row + column)};
  };
  EXPECT_TRUE(may_overlap(block(0, 0), block(7, 31)));
  EXPECT_TRUE(may_overlap(block(1, 0), block(0, 69)));
  EXPECT_FALSE(may_overlap(block(0, 0), block(8, 0)));
  EXPECT_FALSE(may_overlap(block(0, 0), block(3, 32)));
  EXPECT_FALSE(may_overlap(block(3, 64), block(0, 0)));
}

PLAIT_ON_MACHINES(Convert, true);
PLAIT_ON_MACHINES(ConvertValues, false);

}  // namespace
}  // namespace plait::test
