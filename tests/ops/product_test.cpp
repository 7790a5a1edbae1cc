#include "ops/product.hpp"

#include <cmath>

#include "ops/ops_test.hpp"

namespace plait::test {
namespace {

using enum ops::Type;

struct Case {
  ops::Tensor a;
  ops::Tensor b;
  ops::Tensor c;
  std::optional<ops::Tensor> addend;
  double alpha = 1;
  double beta = 0;
  bool is_in_place = false;
  bool allows_tf32 = false;
};

ops::Tensor matrices(ops::Type type, int64_t planes, int64_t rows, int64_t columns,
                     bool is_transposed = false) {
  return is_transposed ? matrices(type, planes, columns, rows).transposed()
                       : ops::Tensor::packed(type, {planes, rows, columns});
}

std::vector<double> values_of(const HostTensor& host) {
  std::vector<double> values;
  for_each_position(host.tensor.shape(), [&](const Shape& at) { values.push_back(host.get(at)); });
  return values;
}

class Product : public OpsTest {
 protected:
  void check(const Case& it) {
    SCOPED_TRACE(fmt::format("{} * {} -> {} + {}", describe(it.a), describe(it.b), describe(it.c),
                             it.addend ? describe(*it.addend) : "nothing"));
    Dice dice(7);
    HostTensor a = dice.filled(it.a);
    HostTensor b = dice.filled(it.b);
    // Left alone, a real addend is all NaN.
    HostTensor addend =
        it.beta != 0 ? dice.filled(*it.addend) : HostTensor(it.addend.value_or(it.c));
    HostTensor c = it.is_in_place ? addend : HostTensor(it.c);
    HostTensor expected = c;
    run({&a, &b, &c, &addend},
        [&](ops::Plan& plan) {
          ops::Product product{a.tensor, b.tensor, c.tensor, {}, it.allows_tf32};
          if (it.addend) product.scaling = {it.is_in_place ? c.tensor : addend.tensor};
          ops::multiply(plan, product);
        },
        {it.alpha, it.beta});

    const std::vector<double> left = values_of(a);
    const std::vector<double> right = values_of(b);
    const Shape shape = it.c.shape();
    const int64_t depth = it.a.shape()[2];
    const bool is_double = it.a.type == F64 || it.b.type == F64 || it.c.type == F64;
    const double unit = is_double                                        ? 0x1p-52
                        : is_integer(it.a.type) && is_integer(it.c.type) ? 0
                                                                         : 0x1p-23;
    for_each_position(shape, [&](const Shape& at) {
      const double* x = &left[(at[0] * shape[1] + at[1]) * depth];
      const double* y = &right[at[0] * depth * shape[2] + at[2]];
      double sum = 0;
      double size = 0;
      for (int64_t k = 0; k < depth; ++k, y += shape[2]) {
        const double term = x[k] * *y;
        sum += term;
        size += term < 0 ? -term : term;
      }
      const double added = it.beta != 0 ? it.beta * addend.get(at) : 0;
      const double exact = it.alpha * sum + added;
      const double slack =
          (std::abs(it.alpha) * size + std::abs(added)) * (it.allows_tf32 ? 0x1p-9 : 8 * unit);
      const auto rounded = [&](double value) {
        return decode(it.c.type, encode(it.c.type, value));
      };
      if (c.get(at) >= rounded(exact - slack) && c.get(at) <= rounded(exact + slack)) {
        expected.set_bits(at, c.bits(at));
      } else {
        expected.set(at, exact);
      }
    });
    EXPECT_TRUE(are_same(c, expected));
  }
};

Case random_case(Dice& dice) {
  const std::vector<std::array<ops::Type, 3>> usual{
      {F32, F32, F32},    {F64, F64, F64}, {F16, F16, F16}, {F16, F16, F32},
      {BF16, BF16, BF16}, {I8, I8, I32},   {U8, I8, F32}};
  std::array types = dice.one_of(usual);
  if (dice.chance(4)) {
    const std::vector<ops::Type> operands =
        dice.chance(2) ? real_types : std::vector{U4, I4, U8, I8};
    types = {dice.one_of(operands), dice.one_of(operands), dice.one_of(plain_types)};
  }
  const auto side = [&] {
    return dice.one_of<int64_t>({1, dice.between(2, 9), dice.between(10, 70),
                                 16 * dice.between(1, 9), dice.between(71, 200)});
  };
  const int64_t planes = dice.one_of<int64_t>({1, 1, 2, 5});
  const int64_t rows = side();
  const int64_t columns = side();
  const int64_t depth =
      std::min(side() * (dice.chance(2) ? 1 : 11), 2'000'000 / (planes * rows * columns));
  const auto layout = [&](ops::Type type, int64_t height, int64_t width) {
    return dice.chance(3) ? matrices(type, planes, height, width, dice.chance(2))
                          : dice.layout(type, {planes, height, width});
  };
  Case it{layout(types[0], rows, depth), layout(types[1], depth, columns),
          layout(types[2], rows, columns)};
  if (dice.chance(2)) {
    it.is_in_place = dice.chance(2);
    it.addend = it.is_in_place ? it.c : layout(types[2], rows, columns);
    it.alpha = dice.between(-3, 3);
    it.beta = dice.between(-1, 2);
  }
  it.allows_tf32 = types[0] == F32 && dice.chance(3);
  return it;
}

TEST_P(Product, AgreesWithTheReferenceOnRandomShapesLayoutsAndTypes) {
  for (const uint64_t seed : seeds(24)) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    check(random_case(dice));
  }
}

TEST_P(Product, TakesEitherOperandTransposed) {
  for (const int which : {0, 1, 2, 3}) {
    check({matrices(F16, 2, 136, 200, which & 1), matrices(F16, 2, 200, 72, which & 2),
           matrices(F32, 2, 136, 72)});
  }
}

TEST_P(Product, SplitsATransposedOperandOnlyBetweenVectors) {
  for (const ops::Type type : {I4, I8}) {
    check({matrices(type, 1, 112, 64, true), matrices(type, 1, 64, 64), matrices(I32, 1, 112, 64)});
  }
  check({matrices(F8E4M3, 1, 16, 1, true), matrices(F8E4M3, 1, 1, 30), matrices(F32, 1, 16, 30)});
}

TEST_P(Product, TakesADepthOfOne) {
  check({matrices(I8, 1, 17, 1), matrices(I8, 1, 1, 64), matrices(I32, 1, 17, 64)});
  check({.a = matrices(F32, 1, 17, 1),
         .b = matrices(F32, 1, 1, 64),
         .c = matrices(F32, 1, 17, 64),
         .allows_tf32 = true});
}

TEST_P(Product, SumsADepthOfManySlabs) {
  check({matrices(F32, 1, 23, 1500), matrices(F32, 1, 1500, 90), matrices(F32, 1, 23, 90)});
  check({matrices(I8, 1, 20, 2001), matrices(I8, 1, 2001, 70), matrices(I32, 1, 20, 70)});
  check({matrices(BF16, 1, 16, 4096), matrices(BF16, 1, 4096, 64, true), matrices(F32, 1, 16, 64)});
}

TEST_P(Product, MultipliesByVectors) {
  for (const bool is_transposed : {false, true}) {
    check({matrices(F32, 1, 1, 1003), matrices(F32, 1, 1003, 301, is_transposed),
           matrices(F32, 1, 1, 301)});
  }
  check({matrices(F16, 2, 99, 520), matrices(F16, 2, 520, 3), matrices(F16, 2, 99, 3)});
}

TEST_P(Product, RepeatsAnOperandWhosePlanesHaveNoStride) {
  ops::Tensor repeated = matrices(F16, 3, 45, 37);
  repeated.dimensions[0].stride = 0;
  check({matrices(F16, 3, 20, 45), repeated, matrices(F32, 3, 20, 37)});
}

TEST(ProductChecks, NameWhatDoesNotFit) {
  using enum ops::Misfit::Aspect;
  const auto multiply = [](const ops::Tensor& a, const ops::Tensor& b) {
    return [=](ops::Plan& plan) { ops::multiply(plan, {a, b, matrices(F32, 1, 2, 4)}); };
  };
  expect_misfit(Shape, "[1, 2, 3] times [1, 5, 4]",
                multiply(matrices(F32, 1, 2, 3), matrices(F32, 1, 5, 4)));
  expect_misfit(Rank, "2, 3 and 3",
                multiply(ops::Tensor::packed(F32, {2, 3}), matrices(F32, 1, 3, 4)));
  expect_misfit(Type, "I8 and F32", multiply(matrices(I8, 1, 2, 3), matrices(F32, 1, 3, 4)));
  expect_misfit(Shape, "The limit is 131071",
                multiply(matrices(I8, 1, 2, 131072), matrices(I8, 1, 131072, 4)));
}

PLAIT_ON_MACHINES(Product, true);

}  // namespace
}  // namespace plait::test
