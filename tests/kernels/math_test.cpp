// The math functions against the host's long double ones, within the bounds of OpenCL C 7.4.
#include <numbers>

#include "kernels/elementwise.hpp"

namespace plait::test {
namespace {

constexpr Real pi = std::numbers::pi_v<Real>;
constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
constexpr size_t math_samples = 8 * sample_count;

struct Function {
  std::string expression;
  Real ulps;
  Real (*exact)(Real x, Real y);
};

Real sin_pi(Real x) {
  const Real rest = std::remainder(x, 1.0L);
  if (rest == 0) return std::copysign(0.0L, x);
  return std::sin(pi * rest) * (std::fmod(x - rest, 2.0L) == 0 ? 1 : -1);
}

Real cos_pi(Real x) {
  return sin_pi(0.5L - std::fabs(std::remainder(x, 2.0L)));
}

Real pow_r(Real x, Real y) {
  const bool undefined = x < 0 || std::isnan(x) || std::isnan(y) || (x == 1 && std::isinf(y)) ||
                         (y == 0 && (x == 0 || std::isinf(x)));
  return undefined ? nan : std::pow(std::fabs(x), y);
}

Real root_n(Real x, Real n) {
  const bool odd = std::fmod(n, 2.0L) != 0;
  if (n == 0 || (x < 0 && !odd)) return nan;
  const Real size = std::pow(std::fabs(x), 1 / n);
  return odd ? std::copysign(size, x) : size;
}

Real by_magnitude(Real x, Real y, bool larger) {
  if (std::fabs(x) < std::fabs(y)) return larger ? y : x;
  if (std::fabs(x) > std::fabs(y)) return larger ? x : y;
  return (larger ? std::fmax(x, y) : std::fmin(x, y)) + 0;
}

#define EXACT(value) []([[maybe_unused]] Real x, [[maybe_unused]] Real y) -> Real { return value; }
#define AS_IN_C(name, ulps) {#name "(x)", ulps, EXACT(std::name(x))}
#define AS_IN_C_2(name, ulps) {#name "(x, y)", ulps, EXACT(std::name(x, y))}

const std::vector<Function> exponentials{
    AS_IN_C(exp, 3),     AS_IN_C(exp2, 3), {"exp10(x)", 3, EXACT(std::pow(10.0L, x))},
    AS_IN_C(expm1, 3),   AS_IN_C(sinh, 4), AS_IN_C(cosh, 4),
    AS_IN_C(tanh, 5),    AS_IN_C(erf, 16), AS_IN_C(erfc, 16),
    AS_IN_C(tgamma, 16),
};

const std::vector<Function> logarithms_and_powers{
    AS_IN_C(log, 3),
    AS_IN_C(log2, 3),
    AS_IN_C(log10, 3),
    AS_IN_C(log1p, 2),
    AS_IN_C(asinh, 4),
    AS_IN_C(acosh, 4),
    AS_IN_C(atanh, 5),
    AS_IN_C(cbrt, 2),
    AS_IN_C(sqrt, 3),
    {"rsqrt(x)", 2, EXACT(1 / std::sqrt(x))},
    AS_IN_C_2(pow, 16),
    {"powr(x, y)", 16, pow_r},
    {"pow(x, 2)", 16, EXACT(x * x)},
    {"pown(x, 3)", 16, EXACT(x * x * x)},
    AS_IN_C_2(hypot, 4),
    {"x / y", 2.5, EXACT(x / y)},
    {"x / 3", 2.5, EXACT(x / 3)},
};

const std::vector<Function> trigonometry{
    AS_IN_C(sin, 4),
    AS_IN_C(cos, 4),
    AS_IN_C(tan, 5),
    {"sincos(x, &w)", 4, EXACT(std::sin(x))},
    {"sincos(x, &w), w", 4, EXACT(std::cos(x))},
    {"sinpi(x)", 4, EXACT(sin_pi(x))},
    {"cospi(x)", 4, EXACT(cos_pi(x))},
    {"tanpi(x)", 6, EXACT(sin_pi(x) / cos_pi(x))},
    AS_IN_C(asin, 4),
    AS_IN_C(acos, 4),
    AS_IN_C(atan, 5),
    AS_IN_C_2(atan2, 6),
    {"asinpi(x)", 5, EXACT(std::asin(x) / pi)},
    {"acospi(x)", 5, EXACT(std::acos(x) / pi)},
    {"atanpi(x)", 5, EXACT(std::atan(x) / pi)},
    {"atan2pi(x, y)", 6, EXACT(std::atan2(x, y) / pi)},
};

// Adding zero hides the sign of a zero, where the specification leaves that open.
const std::vector<Function> exact_functions{
    AS_IN_C(fabs, 0),
    AS_IN_C(floor, 0),
    AS_IN_C(ceil, 0),
    AS_IN_C(rint, 0),
    AS_IN_C(round, 0),
    AS_IN_C(trunc, 0),
    AS_IN_C(logb, 0),
    AS_IN_C_2(copysign, 0),
    AS_IN_C_2(fdim, 0.501),
    AS_IN_C_2(fmod, 0),
    AS_IN_C_2(remainder, 0),
    {"remquo(x, y, &e)", 0, EXACT(std::remainder(x, y))},
    {"fmin(x, y) + 0", 0, EXACT(std::fmin(x, y) + 0)},
    {"fmax(x, y) + 0", 0, EXACT(std::fmax(x, y) + 0)},
    {"minmag(x, y) + 0", 0, EXACT(by_magnitude(x, y, false) + 0)},
    {"maxmag(x, y) + 0", 0, EXACT(by_magnitude(x, y, true) + 0)},
    {"modf(x, &w)", 0, EXACT(std::modf(x, &y))},
    {"modf(x, &w), w", 0, EXACT(std::trunc(x))},
    {"fract(x, &w), w", 0, EXACT(std::floor(x))},
};

class MathTest : public DeviceTest {
 protected:
  template <typename T, typename Y = T>
  void check(const std::vector<Function>& functions, const std::vector<T>& x,
             const std::vector<Y>& y, std::initializer_list<unsigned> widths = {1, 3}) {
    for (const Function& function : functions) {
      std::vector<Real> exact(x.size());
      for (size_t i = 0; i < x.size(); ++i) exact[i] = function.exact(x[i], y[i]);
      for (const unsigned width : widths) {
        expect_within<T>(
            fmt::format("x{} {}", width, function.expression),
            evaluate<T>(device(), function.expression, width, x, y), function.ulps,
            [&](size_t i) { return exact[i]; },
            [&](size_t i) { return fmt::format("{}, {}", x[i], y[i]); });
      }
    }
  }

  void check_both_types(const std::vector<Function>& functions) {
    check(functions, samples<float>(0, math_samples), samples<float>(1, math_samples));
    check(functions, samples<double>(0, math_samples), samples<double>(1, math_samples));
  }

  template <typename T>
  void check_large_powers(T least_exponent, T greatest_exponent) {
    std::mt19937 random(1);
    std::uniform_real_distribution<T> bases(0.5, 2);
    std::uniform_real_distribution<T> exponents(least_exponent, greatest_exponent);
    std::vector<T> x;
    std::vector<T> y;
    while (x.size() < math_samples) {
      x.push_back(bases(random));
      y.push_back(exponents(random) / std::log2(x.back()));
    }
    check({AS_IN_C_2(pow, 16)}, x, y, {1});
  }

  template <typename T>
  void check_exponents() {
    const std::vector<T> x = samples<T>(0);
    const auto operand = [&](size_t i) { return fmt::format("{}", x[i]); };
    const std::vector<T> y = samples<T>(1);
    const std::vector<T> z = samples<T>(2);
    const auto parts = evaluate_all<T>(
        device(), {"frexp(x, &e)", "nextafter(x, y)", "fma(x, y, z)", "fract(x, &w) + 0"}, 2, x, y,
        z);
    int exponent = 0;
    expect_within<T>(
        "frexp", parts[0], 0, [&](size_t i) { return std::frexp(x[i], &exponent); }, operand);
    expect_within<T>(
        "nextafter", parts[1], 0, [&](size_t i) { return std::nextafter(x[i], y[i]); }, operand);
    expect_within<T>(
        "fma", parts[2], 0, [&](size_t i) { return std::fma(x[i], y[i], z[i]); }, operand);
    const T below_one = std::nextafter(T(1), T(0));
    expect_within<T>(
        "fract", parts[3], 0,
        [&](size_t i) {
          return std::isinf(x[i]) ? 0 : std::min(x[i] - std::floor(x[i]), below_one);
        },
        operand);

    const auto integers = evaluate_all<int>(
        device(), {"frexp(x, &e), e", "ilogb(x)", "remquo(x, y, &e), e"}, 2, x, y);
    for (size_t i = 0; i < x.size(); ++i) {
      if (!std::isfinite(x[i]) || x[i] == 0) continue;
      ASSERT_EQ(integers[0][i], std::ilogb(x[i]) + 1) << x[i];
      ASSERT_EQ(integers[1][i], std::ilogb(x[i])) << x[i];
      int quotient = 0;
      if (std::isnan(std::remquo(x[i], y[i], &quotient))) continue;
      ASSERT_EQ(integers[2][i] % 8, quotient % 8) << x[i] << " / " << y[i];
    }
  }
};

TEST_P(MathTest, Exponentials) {
  check_both_types(exponentials);
}
TEST_P(MathTest, LogarithmsAndPowers) {
  check_both_types(logarithms_and_powers);
}
TEST_P(MathTest, Trigonometry) {
  check_both_types(trigonometry);
}
TEST_P(MathTest, ExactFunctions) {
  check_both_types(exact_functions);
}

TEST_P(MathTest, ExponentsAndNeighbours) {
  check_exponents<float>();
  check_exponents<double>();
}

TEST_P(MathTest, FunctionsOfAnInteger) {
  const std::vector<Function> functions{
      {"ldexp(x, y)", 0, EXACT(std::ldexp(x, static_cast<int>(y)))},
      {"pown(x, y)", 16, EXACT(std::pow(x, y))},
      {"rootn(x, y)", 16, root_n}};
  std::vector<int> n = samples<int>(1, math_samples);
  for (size_t i = 0; i < n.size(); i += 2) n[i] %= i % 4 == 0 ? 8 : 300;
  check(functions, samples<float>(0, math_samples), n);
  check(functions, samples<double>(0, math_samples), n);
}

TEST_P(MathTest, EveryVectorWidth) {
  check({AS_IN_C(exp, 3), AS_IN_C_2(pow, 16), {"sincos(x, &w), w", 4, EXACT(std::cos(x))}},
        samples<float>(0), samples<float>(1), {2, 4, 8, 16});
}

// Here an error in the logarithm is multiplied most.
TEST_P(MathTest, PowersNearTheEndsOfTheRange) {
  check_large_powers<float>(-150, 129);
  check_large_powers<double>(-1075, 1025);
}

TEST_P(MathTest, AnglesNearMultiplesOfHalfPi) {
  std::vector<float> x{0x1.f37c8ap+95F, 0x1.47d0fep+34F, 0x1.f9cbe2p+7F};
  for (Real n = 1; x.size() < 4 * math_samples; ++n) x.push_back(static_cast<float>(n * pi / 2));
  check({AS_IN_C(sin, 4), AS_IN_C(cos, 4), AS_IN_C(tan, 5)}, x, x, {1});
}

TEST_P(MathTest, RoundResultsAreExact) {
  const std::vector<float> x{1, 2, 3, 4, 5, 6, 7, 8};
  const auto results = evaluate_all<float>(
      device(), {"log2(exp2(x))", "log10(rint(exp10(x)))", "pow(x, x / x)", "exp(x - x) * x"}, 1,
      x);
  EXPECT_EQ(results[0], x);
  EXPECT_EQ(results[1], x);
  for (size_t i = 0; i < x.size(); ++i) EXPECT_FLOAT_EQ(results[2][i], x[i]);
  EXPECT_EQ(results[3], x);
}

// The specification sets no bound for it.
TEST_P(MathTest, LogGamma) {
  const std::vector<double> x{0.25, 0.5, 3, 7.5, 100, -0.5, -1.5, 1e10};
  const auto results =
      evaluate_all<double>(device(), {"lgamma(x)", "lgamma((float)x)", "lgamma_r(x, &e), e"}, 1, x);
  for (size_t i = 0; i < x.size(); ++i) {
    EXPECT_LE(ulp_error(results[0][i], std::lgamma(Real{x[i]})), 16) << x[i];
    EXPECT_LE(ulp_error(static_cast<float>(results[1][i]), std::lgamma(Real{x[i]})), 16) << x[i];
    EXPECT_EQ(results[2][i], x[i] == -0.5 ? -1 : 1) << x[i];
  }
}

TEST_P(MathTest, DivisionAndSquareRootRoundCorrectlyOnRequest) {
  const std::vector<float> x = samples<float>(0);
  const std::vector<float> y = samples<float>(1);
  const auto results = evaluate_all<float>(device(), {"x / y", "x / 3", "sqrt(x)"}, 4, x, y, {0},
                                           "-cl-fp32-correctly-rounded-divide-sqrt");
  const auto operand = [&](size_t i) { return fmt::format("{}, {}", x[i], y[i]); };
  expect_within<float>("x / y", results[0], 0, [&](size_t i) { return x[i] / y[i]; }, operand);
  expect_within<float>("x / 3", results[1], 0, [&](size_t i) { return x[i] / 3; }, operand);
  expect_within<float>("sqrt", results[2], 0, [&](size_t i) { return std::sqrt(x[i]); }, operand);
}

PLAIT_ON_EVERY_DEVICE(MathTest);

}  // namespace
}  // namespace plait::test
