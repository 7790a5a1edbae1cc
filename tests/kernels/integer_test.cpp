#include "kernels/elementwise.hpp"

namespace plait::test {
namespace {

using Wide = __int128;

template <typename T>
struct Function {
  std::string expression;
  T (*exact)(T x, T y, T z);
};

template <typename T>
T saturate(Wide value) {
  return std::clamp<Wide>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

template <typename T>
T multiply_high(T x, T y) {
  return static_cast<unsigned __int128>(x) * static_cast<unsigned __int128>(y) >> (8 * sizeof(T));
}

template <typename T>
T multiply_add_saturated(T x, T y, T z) {
  if (std::is_same_v<T, uint64_t> && multiply_high(x, y) != 0) return std::numeric_limits<T>::max();
  return saturate<T>(Wide{x} * y + z);
}

#define EXACT(value)                                                     \
  []([[maybe_unused]] T x, [[maybe_unused]] T y, [[maybe_unused]] T z) { \
    return static_cast<T>(value);                                        \
  }

template <typename T>
std::vector<Function<T>> functions() {
  using U = std::make_unsigned_t<T>;
  const std::string as = fmt::format("N(as_{})", type_name<T>());
  return {
      {as + "(abs(x))", EXACT(x < 0 ? -Wide{x} : x)},
      {as + "(abs_diff(x, y))", EXACT(x < y ? Wide{y} - x : Wide{x} - y)},
      {"add_sat(x, y)", EXACT(saturate<T>(Wide{x} + y))},
      {"sub_sat(x, y)", EXACT(saturate<T>(Wide{x} - y))},
      {"hadd(x, y)", EXACT((Wide{x} + y) >> 1)},
      {"rhadd(x, y)", EXACT((Wide{x} + y + 1) >> 1)},
      {"min(x, y)", EXACT(std::min(x, y))},
      {"max(x, y)", EXACT(std::max(x, y))},
      {"clamp(x, min(y, z), max(y, z))", EXACT(std::clamp(x, std::min(y, z), std::max(y, z)))},
      {"clz(x)", EXACT(std::countl_zero(static_cast<U>(x)))},
      {"ctz(x)", EXACT(std::countr_zero(static_cast<U>(x)))},
      {"popcount(x)", EXACT(std::popcount(static_cast<U>(x)))},
      {"rotate(x, y)", EXACT(std::rotl(static_cast<U>(x), static_cast<int>(y & 63)))},
      {"mul_hi(x, y)", EXACT(multiply_high(x, y))},
      {"mad_hi(x, y, z)", EXACT(Wide{multiply_high(x, y)} + z)},
      {"mad_sat(x, y, z)", EXACT(multiply_add_saturated(x, y, z))},
      {"bitselect(x, y, z)", EXACT((x & ~z) | (y & z))},
      // A zero divisor has no specified result. Ours is that of dividing by one.
      {"x / y", EXACT(y == 0 ? x : Wide{x} / y)},
      {"x % y", EXACT(y == 0 ? 0 : Wide{x} % y)},
  };
}

class IntegerTest : public DeviceTest {
 protected:
  template <typename T>
  void check(const std::vector<Function<T>>& cases = functions<T>()) {
    const std::vector<T> x = samples<T>(0);
    const std::vector<T> y = samples<T>(1);
    const std::vector<T> z = samples<T>(2);
    std::vector<std::string> expressions;
    expressions.reserve(cases.size());
    for (const Function<T>& function : cases) expressions.push_back(function.expression);
    for (const unsigned width : {1, 3}) {
      const auto results = evaluate_all<T>(device(), expressions, width, x, y, z, "-cl-std=CL3.0");
      for (size_t f = 0; f < cases.size(); ++f) {
        for (size_t i = 0; i < x.size(); ++i) {
          if (results[f][i] == cases[f].exact(x[i], y[i], z[i])) continue;
          ADD_FAILURE() << fmt::format("{}{} {} of {}, {}, {} gave {}", type_name<T>(), width,
                                       expressions[f], x[i], y[i], z[i], results[f][i]);
          break;
        }
      }
    }
  }
};

TEST_P(IntegerTest, Signed) {
  check<int8_t>();
  check<int16_t>();
  check<int32_t>();
  check<int64_t>();
}

TEST_P(IntegerTest, Unsigned) {
  check<uint8_t>();
  check<uint16_t>();
  check<uint32_t>();
  check<uint64_t>();
}

TEST_P(IntegerTest, NarrowOperandsAndShifts) {
  using T = int32_t;
  check<T>({
      {"mul24(x >> 8, y >> 8)", EXACT(Wide{x >> 8} * (y >> 8))},
      {"mad24(x >> 8, y >> 8, z)", EXACT(Wide{x >> 8} * (y >> 8) + z)},
      {"upsample(N(convert_short)(x), N(convert_ushort)(y))", EXACT(x << 16 | (y & 0xffff))},
      {"x << y", EXACT(x << (y & 31))},
      {"x >> y", EXACT(x >> (y & 31))},
  });
}

PLAIT_ON_EVERY_DEVICE(IntegerTest);

}  // namespace
}  // namespace plait::test
