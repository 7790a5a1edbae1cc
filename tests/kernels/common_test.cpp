// The common, geometric and relational functions, and shuffles.
#include <gmock/gmock.h>

#include "kernels/elementwise.hpp"

namespace plait::test {
namespace {

class CommonTest : public DeviceTest {
 protected:
  // Each expression is evaluated with x = 1, which the compiler does not know.
  template <typename T>
  void check_values(const std::vector<std::pair<std::string, double>>& cases) {
    std::vector<std::string> expressions;
    expressions.reserve(cases.size());
    for (const auto& [expression, value] : cases) expressions.push_back(expression);
    const auto results =
        evaluate_all<T>(device(), expressions, 1, std::vector<T>(32, 1), {0}, {0},
                        fmt::format("-DT={0} -DT2={0}2 -DT3={0}3 -DT4={0}4", type_name<T>()));
    for (size_t i = 0; i < cases.size(); ++i) {
      EXPECT_LE(ulp_error(results[i].back(), cases[i].second), 4)
          << type_name<T>() << ' ' << expressions[i] << " gave " << results[i].back();
    }
  }

  void check_both_types(const std::vector<std::pair<std::string, double>>& cases) {
    check_values<float>(cases);
    check_values<double>(cases);
  }

  template <typename T, typename Mask>
  void check_relations(unsigned width) {
    using Relation = std::pair<std::string, bool (*)(T, T)>;
#define AS_IN_C(name)                                \
  Relation {                                         \
    #name "(x)", [](T x, T) { return std::name(x); } \
  }
#define AS_IN_C_2(name)                                      \
  Relation {                                                 \
    #name "(x, y)", [](T x, T y) { return std::name(x, y); } \
  }
    const std::vector<Relation> relations{
        AS_IN_C(isfinite),
        AS_IN_C(isinf),
        AS_IN_C(isnan),
        AS_IN_C(isnormal),
        AS_IN_C(signbit),
        AS_IN_C_2(isgreater),
        AS_IN_C_2(isgreaterequal),
        AS_IN_C_2(isless),
        AS_IN_C_2(islessequal),
        AS_IN_C_2(islessgreater),
        AS_IN_C_2(isunordered),
        {"isequal(x, y)", [](T x, T y) { return x == y; }},
        {"isnotequal(x, y)", [](T x, T y) { return x != y; }},
        {"isordered(x, y)", [](T x, T y) { return !std::isunordered(x, y); }}};
    const std::vector<T> x = samples<T>(0);
    const std::vector<T> y = samples<T>(1);
    std::vector<std::string> expressions;
    expressions.reserve(relations.size());
    for (const Relation& relation : relations) expressions.push_back(relation.first);
    const auto results = evaluate_all<Mask>(device(), expressions, width, x, y);
    const Mask yes = width == 1 ? 1 : -1;
    for (size_t r = 0; r < relations.size(); ++r) {
      for (size_t i = 0; i < x.size(); ++i) {
        ASSERT_EQ(results[r][i], relations[r].second(x[i], y[i]) ? yes : 0)
            << expressions[r] << " of " << x[i] << ", " << y[i];
      }
    }
  }
};

TEST_P(CommonTest, CommonFunctions) {
  check_both_types({
      {"clamp(5 * x, -x, 2 * x)", 2},
      {"clamp((T4)(-5 * x), -x, 2 * x).w", -1},
      {"clamp(x * NAN, -x, 2 * x)", -1},
      {"min((T2)(x, 3), 2 * x).y", 2},
      {"max((T2)(x, 3), 2 * x).x", 2},
      {"fmin((T2)(x * NAN, 3), 2 * x).x", 2},
      {"degrees(x)", 57.29577951308232},
      {"radians(x)", 0.017453292519943295},
      {"mix(2 * x, 6 * x, x / 4)", 3},
      {"mad(2 * x, 3 * x, x)", 7},
      {"step(x, x) + 2 * step(2 * x, x)", 1},
      {"smoothstep(x, 5 * x, 2 * x)", 0.15625},
      {"sign(-3 * x)", -1},
      {"sign(x * NAN)", 0},
      {"copysign(x, sign(copysign(x * NAN, -x)))", 1},
      {"copysign(x, sign(-0.0f * x))", -1},
      {"(T)isnan(nan((uint)x))", 1},
  });
}

TEST_P(CommonTest, Geometry) {
  check_both_types({
      {"dot((T4)(x, 2, 3, 4), (T4)(5, 6, 7, 8 * x))", 70},
      {"dot(cross((T3)(x, 2, 3), (T3)(4, 5, 7 * x)), (T3)(1, 10, 100))", -251},
      {"length((T3)(2 * x, 3, 6))", 7},
      {"length((T2)(3, 4) * x * 0x1p100f)", 0x5p100},
      {"length((T2)(3, 4) * x * 0x1p-100f)", 0x5p-100},
      {"distance((T2)(4 * x, 6), (T2)(1, 2))", 5},
      {"normalize((T2)(3, 4) * x).y", 0.8},
      {"normalize((T3)(3, 4, 0) * x * 0x1p-100f).x", 0.6},
      {"normalize((T4)(x - 1)).z", 0},
      {"normalize((T2)(x * INFINITY, 4)).x", 1},
  });
  check_values<float>({{"fast_length((T3)(2 * x, 3, 6))", 7},
                       {"fast_distance((T2)(4 * x, 6), (T2)(1, 2))", 5},
                       {"fast_normalize((T4)(3, 0, 4, 0) * x).z", 0.8}});
}

TEST_P(CommonTest, Relations) {
  check_relations<float, int32_t>(1);
  check_relations<float, int32_t>(3);
  check_relations<double, int32_t>(1);
  check_relations<double, int64_t>(2);
}

TEST_P(CommonTest, SelectionsAndShuffles) {
  check_values<float>({
      {"any((int3)(1, -(int)x, 0)) + 2 * any((int2)x)", 1},
      {"all((char4)(-x)) + 2 * all((long2)(-(long)x, 1))", 1},
      {"select(2.0f, 3.0f, (int)x)", 3},
      {"dot(select((T2)(1, 2), (T2)(10, 20), (int2)((int)x, -1)), (T2)1)", 21},
      {"bitselect(2.0f, -x, -0.0f)", -2},
      {"dot(shuffle((T4)(1, 2, 3, 4), (uint2)((uint)x + 6, 0)), (T2)(10, 1))", 41},
      {"dot(shuffle2((T2)(1, 2), (T2)(3, 4), (uint4)(3, 2, 1, 0) * (uint)x), (T4)(1000, 100, 10, "
       "1))",
       4321},
      {"vec_step(T3) * x", 4},
  });
}

PLAIT_ON_EVERY_DEVICE(CommonTest);

}  // namespace
}  // namespace plait::test
