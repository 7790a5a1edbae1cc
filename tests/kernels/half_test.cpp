// The functions on halves, for every half, against exact results rounded on the host.
#include "kernels/elementwise.hpp"
#include "kernels/feature_test.hpp"

namespace plait::test {
namespace {

constexpr size_t half_count = 1 << 16;

double value_of(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double special = fraction == 0 ? INFINITY : NAN;
  const double size = exponent == 31 ? special
                                     : std::ldexp(fraction + (exponent != 0 ? 1024 : 0),
                                                  std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -size : size;
}

Real unit_at(Real x) {
  return std::ldexp(1.0L, std::clamp(std::ilogb(x), -14, 15) - 10);
}

Real nearest(Real x) {
  const Real rounded = std::nearbyint(x / unit_at(x)) * unit_at(x);
  return std::fabs(rounded) > 65504 ? x * INFINITY : rounded;
}

struct Case {
  const char* expression;  // Of the vectors x, y and z. `whole` and `e` are there to point at.
  std::function<Real(Real, Real, Real)> exact;
  Real ulps = 0;  // Zero asks for the nearest.
};

class HalfTest : public FeatureTest {
 protected:
  void check(unsigned width, const std::vector<Case>& cases) {
    std::string source = fmt::format(
        "#define N(name) name##{0}\n"
        "kernel void k(global half* out, global const half* in) {{\n"
        "  size_t i = get_global_id(0);\n"
        "  N(half) x = N(vload)(i, in), y = N(vload)(i, in + {1}), z = N(vload)(i, in + 2 * {1}), "
        "whole; N(int) e;\n",
        width, half_count);
    for (const Case& it : cases)
      source += fmt::format("N(vstore)(({}), i, out); out += {};\n", it.expression, half_count);
    std::vector<uint16_t> in(3 * half_count);
    std::iota(in.begin(), in.begin() + half_count, 0);
    std::generate(in.begin() + half_count, in.end(), std::mt19937(width));
    std::vector<uint16_t> out(cases.size() * half_count);
    build(source + "}").run("k", make_line(half_count / width), {out, in});
    for (size_t index = 0; index < cases.size(); ++index) {
      // Every kind of number is among those whose low bits are equal.
      for (size_t at = 0; at < half_count;
           at += at % 128 == 0 ? 1 + at / 128 % 7 : std::min<size_t>(7, 128 - at % 128)) {
        const std::array x{value_of(in[at]), value_of(in[half_count + at]),
                           value_of(in[2 * half_count + at])};
        const Real exact = cases[index].exact(x[0], x[1], x[2]);
        const Real result = value_of(out[index * half_count + at]);
        if (std::isnan(exact) ? std::isnan(result) : result == nearest(exact)) continue;
        ASSERT_LE(std::fabs(result - exact), cases[index].ulps * unit_at(exact))
            << cases[index].expression << " of " << x[0] << ", " << x[1] << ", " << x[2];
      }
    }
  }
};
PLAIT_ON_EVERY_DEVICE(HalfTest);

#define EXACTLY(result)                                                                   \
  []([[maybe_unused]] Real x, [[maybe_unused]] Real y, [[maybe_unused]] Real z) -> Real { \
    return result;                                                                        \
  }

TEST_P(HalfTest, ArithmeticRoundsOnce) {
  check(2, {{"x + y", EXACTLY(x + y)},
            {"x * y", EXACTLY(x * y)},
            {"x / y", EXACTLY(x / y)},
            {"sqrt(x)", EXACTLY(std::sqrt(x))},
            {"fma(x, y, z)", EXACTLY(x * y + z)},
            {"fma(x, y, (N(half))0x1p-24h)", EXACTLY(x * y + 0x1p-24L)},
            {"fmod(x, y)", EXACTLY(std::fmod(x, y))},
            {"fmax(x, y)", EXACTLY(std::fmax(x, y))},
            {"ldexp(x, -9)", EXACTLY(x / 512)},
            {"round(x)", EXACTLY(std::round(x))},
            {"(modf(x, &whole), whole)", EXACTLY(std::trunc(x))},
            {"ldexp(frexp(x, &e), e)", EXACTLY(x)},
            {"fract(x, &whole)",
             EXACTLY(std::isinf(x) ? 0 : std::min(x - std::floor(x), 0x1.ffcp-1L))},
            {"select(y, z, isnormal(x))",
             EXACTLY(std::isfinite(x) && std::fabs(x) >= 0x1p-14 ? z : y)}});
}

TEST_P(HalfTest, FunctionsKeepTheirBounds) {
  check(4, {{"exp(x)", EXACTLY(std::exp(x)), 2},
            {"log(x)", EXACTLY(std::log(x)), 2},
            {"sin(x)", EXACTLY(std::sin(x)), 2},
            {"tanh(x)", EXACTLY(std::tanh(x)), 2},
            {"rsqrt(x)", EXACTLY(1 / std::sqrt(x)), 1},
            {"pow(x, y)", EXACTLY(std::pow(x, y)), 4},
            {"hypot(x, y)", EXACTLY(std::hypot(x, y)), 2}});
}

TEST_P(HalfTest, ConversionsAndNeighbours) {
  expect_checks(R"(
    const half x = as_half((ushort)i), next = as_half((ushort)(i + 1));
    const double middle = ((double)x + next) / 2, above = middle * (1 + 0x1p-40);
    CHECK(nextafter(x, HALF_MAX) == next && nextafter(-next, (half)1) == -x);
    CHECK(convert_half(above) == next && (half)above == next);
    CHECK(convert_half(middle) == (i % 2 ? next : x));
    CHECK(convert_half_rtz(above) == x && convert_half3_rtn((float3)(-middle)).z == -next);
    CHECK(convert_half_rtp(2049 + zero) == 2050 && convert_half_rtz(LONG_MAX - i) == HALF_MAX);
    CHECK(convert_char_sat_rtp(x) == min(ceil((float)x), 127.0f) && convert_uint2_sat((half2)(-x)).y == 0);
    CHECK(isnan(nan((ushort)i)) == 1 && signbit((half2)(-x)).x == -1);
  )",
                make_line(0x7BFF));
}

TEST_P(HalfTest, HalfPrecisionTrigonometryStaysInRangeForAnyAngle) {
  expect_checks(R"(
    const float x = ldexp(1 + i % 64 / 64.0f, 16 + i / 64);
    CHECK(fabs(half_sin(x)) <= 1 && fabs(half_cos((float2)x).y) <= 1);
    CHECK(!isnan(half_tan(x)));
  )",
                make_line(6400));
}

}  // namespace
}  // namespace plait::test
