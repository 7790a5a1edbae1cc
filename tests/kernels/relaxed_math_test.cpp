// native_*, half_* and -cl-fast-relaxed-math.
#include "kernels/elementwise.hpp"

namespace plait::test {
namespace {

struct Function {
  std::string name;
  float low;
  float high;
  Real relative_error;
  Real absolute_error;
  Real (*exact)(Real);
  std::string more_arguments;
};

#define EXACT(value) [](Real x) -> Real { return value; }

// Within the bounds of OpenCL C 7.4 for relaxed math.
const std::vector<Function> functions{
    {"exp", -10, 10, 0x1p-19, 0, EXACT(std::exp(x))},
    {"exp2", -120, 127.9, 0x1p-21, 0, EXACT(std::exp2(x))},
    {"exp10", -4, 4, 0x1p-19, 0, EXACT(std::pow(10.0L, x))},
    {"log", 0.01, 100, 0x1p-21, 0x1p-21, EXACT(std::log(x))},
    {"log2", 0.01, 100, 0x1p-21, 0x1p-21, EXACT(std::log2(x))},
    {"log10", 0.01, 100, 0x1p-21, 0x1p-21, EXACT(std::log10(x))},
    {"sin", -50, 50, 0, 0x1p-15, EXACT(std::sin(x))},
    {"cos", -50, 50, 0, 0x1p-15, EXACT(std::cos(x))},
    {"tan", -1.4, 1.4, 0x1p-15, 0x1p-15, EXACT(std::tan(x))},
    {"sqrt", 0, 1000, 0x1p-22, 0, EXACT(std::sqrt(x))},
    {"rsqrt", 0.001, 1000, 0x1p-22, 0, EXACT(1 / std::sqrt(x))},
    {"powr", 0.01, 50, 0x1p-17, 0, EXACT(std::pow(x, 2.5L)), ", 2.5f"},
};

class RelaxedMathTest : public DeviceTest {
 protected:
  void check(const Function& function, const std::string& prefix, std::string_view options = "") {
    std::vector<float> x(sample_count);
    for (size_t i = 0; i < sample_count; ++i) {
      x[i] = std::lerp(function.low, function.high, static_cast<float>(i) / sample_count);
    }
    const std::string call = prefix + function.name + "(x" + function.more_arguments + ")";
    const std::vector<float> results = evaluate<float>(device(), call, 2, x, {0}, {0}, options);
    for (size_t i = 0; i < x.size(); ++i) {
      const Real exact = function.exact(x[i]);
      ASSERT_LE(std::fabs(results[i] - exact),
                function.absolute_error + function.relative_error * std::fabs(exact))
          << call << " of " << x[i];
    }
  }
};

TEST_P(RelaxedMathTest, NativeAndHalfFunctions) {
  for (const char* prefix : {"native_", "half_"}) {
    for (const Function& function : functions) check(function, prefix);
    check({"recip", 0.1, 100, 0x1p-22, 0, EXACT(1 / x)}, prefix);
    check({"divide", -9, 9, 0x1p-21, 0, EXACT(x / 7), ", 7.0f"}, prefix);
  }
}

TEST_P(RelaxedMathTest, TheOptionKeepsItsBounds) {
  constexpr std::string_view option = "-cl-fast-relaxed-math";
  for (const Function& function : functions) check(function, "", option);
  check({"pow", -9, 9, 0x1p-15, 0, EXACT(std::pow(x, 5.0L)), ", 5.0f"}, "", option);
  check({"sincos", -3, 3, 0, 0x1p-15, EXACT(std::sin(x)), ", &w"}, "", option);
  check({"fmax", -3, 3, 0, 0, EXACT(std::fmax(x, 1.0L)), ", (float2)1"}, "", option);
}

TEST_P(RelaxedMathTest, NativeFunctionsKeepTheLimitsThatProgramsRelyOn) {
  const auto results = evaluate_all<float>(
      device(),
      {"native_exp(x - 200)", "native_exp(x + 200)", "native_log(x)", "native_powr(x, 8)",
       "native_rsqrt(x)", "native_exp(x)", "fast_normalize((float2)x).x"},
      1, std::vector<float>{0});
  const std::vector<std::vector<float>> expected{{0},        {INFINITY}, {-INFINITY}, {0},
                                                 {INFINITY}, {1},        {0}};
  EXPECT_EQ(results, expected);
}

TEST_P(RelaxedMathTest, VariantsGiveTheSameBits) {
  const std::string source = R"(
    kernel void mean(global float* out, global const float* in, int n) {
      const size_t i = get_global_id(0);
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += in[i + k] * 0.3f + exp(k * 0.1f) / (k + 3);
      out[i] = sum / n + sqrt((float)n) + pow(in[i], (float)(n - 5)) / get_local_size(0);
    })";
  std::vector<float> in(1000);
  for (size_t i = 0; i < in.size(); ++i) in[i] = std::sin(static_cast<float>(i)) + 2;
  for (const char* options : {"", "-cl-fast-relaxed-math", "-cl-mad-enable"}) {
    KernelRunner runner(device(), source, options);
    std::vector<float> general(960);
    runner.run("mean", make_line(960, 48), {general, std::as_const(in), 7});
    runner.facts = {true, true, true, true, Size3{48, 1, 1}, {{2, 7}}};
    std::vector<float> special(960);
    runner.run("mean", make_line(960, 48), {special, std::as_const(in), 7});
    EXPECT_GT(general[0], 1);
    EXPECT_EQ(general, special) << options;
  }
}

PLAIT_ON_EVERY_DEVICE(RelaxedMathTest);

}  // namespace
}  // namespace plait::test
