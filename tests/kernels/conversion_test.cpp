#include "kernels/elementwise.hpp"

namespace plait::test {
namespace {

constexpr std::array modes{"_rte", "_rtz", "_rtp", "_rtn"};

Real round_to_integer(Real x, std::string_view mode) {
  if (mode == "_rte") return std::nearbyint(x);
  if (mode == "_rtp") return std::ceil(x);
  return mode == "_rtn" ? std::floor(x) : std::trunc(x);
}

// To a binary format with `digits` bits, whose normal numbers have exponents from 1 - top to top.
Real round_to_format(Real x, int digits, int top, std::string_view mode) {
  if (!std::isfinite(x) || x == 0) return x;
  const int unit = std::max(std::ilogb(x), 1 - top) - (digits - 1);
  const Real rounded = std::ldexp(round_to_integer(std::ldexp(x, -unit), mode), unit);
  const Real largest = std::ldexp(2 - std::ldexp(1.0L, 1 - digits), top);
  if (std::fabs(rounded) <= largest) return rounded;
  const bool overflows = mode == "_rte" || mode == (x > 0 ? "_rtp" : "_rtn");
  return std::copysign(overflows ? Real{INFINITY} : largest, x);
}

template <typename To>
Real convert(Real x, std::string_view mode) {
  using Limits = std::numeric_limits<To>;
  if (!Limits::is_integer)
    return round_to_format(x, Limits::digits, Limits::max_exponent - 1, mode);
  return std::isnan(x) ? 0
                       : std::clamp<Real>(round_to_integer(x, mode), Limits::min(), Limits::max());
}

bool same(Real a, Real b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

class ConversionTest : public DeviceTest {
 protected:
  template <typename To, typename From>
  void check(unsigned width) {
    const std::vector<From> x = samples<From>(0);
    std::vector<std::string> expressions;
    expressions.reserve(modes.size());
    for (const char* mode : modes) {
      expressions.push_back(fmt::format("convert_{}{}{}{}(x)", type_name<To>(),
                                        width == 1 ? "" : std::to_string(width),
                                        std::is_integral_v<To> ? "_sat" : "", mode));
    }
    const auto results = evaluate_all<To>(device(), expressions, width, x);
    for (size_t mode = 0; mode < modes.size(); ++mode) {
      for (size_t i = 0; i < x.size(); ++i) {
        if (same(results[mode][i], convert<To>(x[i], modes.at(mode)))) continue;
        ADD_FAILURE() << fmt::format("{} of the {} {} gave {}", expressions[mode],
                                     type_name<From>(), x[i], results[mode][i]);
        break;
      }
    }
  }

  template <typename... From>
  void check_from(unsigned width) {
    const auto to_all = [&]<typename F, typename... To>() { (check<To, F>(width), ...); };
    (to_all.template operator()<From, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t,
                                int64_t, uint64_t, float, double>(),
     ...);
  }

  template <typename T>
  void check_halves(unsigned width) {
    std::vector<T> x = samples<T>(0);
    // Ties and their neighbours, where rounding twice goes wrong, and denormal halves.
    for (size_t i = 1024; i < 2048; ++i) {
      const T tie = std::ldexp(T(2049 + 2 * (i % 37)), static_cast<int>(i % 41) - 37);
      x[i] = std::nextafter(tie, tie * T(i % 3)) * (i % 2 == 0 ? 1 : -1);
    }
    const std::string n = width == 1 ? "" : std::to_string(width);
    for (const char* mode : modes) {
      const std::string source = fmt::format(R"(
        #define vload(i, p) (p)[i]
        #define vstore(v, i, p) (p)[i] = (v)
        kernel void store(global half* h, global const {0}* x) {{
          vstore_half{1}{2}(vload{1}(get_global_id(0), x), get_global_id(0), h);
        }}
        kernel void load(global float* out, global const half* h) {{
          vstore{1}(vload_half{1}(get_global_id(0), h), get_global_id(0), out);
        }})",
                                             type_name<T>(), n, mode);
      KernelRunner runner(device(), source);
      std::vector<uint16_t> halves(x.size());
      std::vector<float> back(x.size());
      runner.run("store", make_line(x.size() / width), {halves, std::as_const(x)});
      runner.run("load", make_line(x.size() / width), {back, halves});
      expect_within<float>(
          "vstore_half" + n + mode, back, 0,
          [&](size_t i) { return round_to_format(x[i], 11, 15, mode); },
          [&](size_t i) { return fmt::format("{}", x[i]); });
    }
  }
};

TEST_P(ConversionTest, FromFloatingPoint) {
  check_from<float, double>(1);
  check_from<float>(4);
}

TEST_P(ConversionTest, FromIntegers) {
  check_from<int8_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(1);
  check_from<int32_t>(3);
}

TEST_P(ConversionTest, DefaultsTruncateFloatsAndWrapIntegers) {
  const auto results = evaluate_all<int>(device(),
                                         {"convert_int(x)", "convert_int_sat(x * 1e9f)",
                                          "convert_char(convert_int(x * 100))", "as_int(x)"},
                                         1, std::vector<float>{-2.75, 1.5});
  const std::vector<std::vector<int>> expected{
      {-2, 1}, {INT32_MIN, 1500000000}, {-19, -106}, {std::bit_cast<int>(-2.75F), 0x3fc00000}};
  EXPECT_EQ(results, expected);
}

TEST_P(ConversionTest, Halves) {
  check_halves<float>(1);
  check_halves<float>(3);
  check_halves<double>(1);
  check_halves<double>(8);
}

TEST_P(ConversionTest, AlignedHalfTriplesTakeFourPlaces) {
  std::vector<uint16_t> halves{0x3c00, 0x4000, 0x4200, 7, 0, 0, 0, 9};
  KernelRunner(device(),
               "kernel void k(global half* h) { vstorea_half3(2 * vloada_half3(0, h), 1, h); }")
      .run("k", make_line(1), {halves});
  EXPECT_EQ(halves, (std::vector<uint16_t>{0x3c00, 0x4000, 0x4200, 7, 0x4000, 0x4400, 0x4600, 9}));
}

PLAIT_ON_EVERY_DEVICE(ConversionTest);

}  // namespace
}  // namespace plait::test
