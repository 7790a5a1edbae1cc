// GLSL.std.450 on floats, and matrices.
#include <cmath>
#include <numbers>

#include "shaders/shader_test.hpp"

namespace plait::test {
namespace {

struct Formula {
  const char* glsl;
  double (*host)(double x, double y);
};

#define FORMULA(glsl, host) \
  {glsl, []([[maybe_unused]] double x, [[maybe_unused]] double y) -> double { return host; }}

// x is between -3 and 3, and y between 0 and 1.
const std::vector<Formula> of_any_width{
    FORMULA("round(x)", std::round(x)),
    FORMULA("roundEven(floor(x) + T(0.5))", std::nearbyint(std::floor(x) + 0.5)),
    FORMULA("trunc(x) + ceil(x) * T(8)", std::trunc(x) + std::ceil(x) * 8),
    FORMULA("abs(x) + sign(x) + sign(x - x)", std::abs(x) + (x < 0 ? -1 : 1)),
    FORMULA("fract(x)", x - std::floor(x)),
    FORMULA("mod(x, T(2))", x - 2 * std::floor(x / 2)),
    FORMULA("x / y", x / y),
    FORMULA("sqrt(y)", std::sqrt(y)),
    FORMULA("inversesqrt(y)", 1 / std::sqrt(y)),
    FORMULA("min(x, y) + max(x, y) * T(2)", std::min(x, y) + std::max(x, y) * 2),
    FORMULA("clamp(x, -y, y)", std::clamp(x, -y, y)),
    FORMULA("mix(x, T(5), y)", x + (5 - x) * y),
    FORMULA("step(y, x)", x < y ? 0 : 1),
    FORMULA("smoothstep(T(0), T(2), y)", y* y / 4 * (3 - y)),
    FORMULA("fma(x, y, T(2))", x* y + 2),
    FORMULA("ldexp(x, 3)", x * 8),
    FORMULA("(rest = modf(x, whole), rest * T(4) + whole)", std::fmod(x, 1) * 4 + std::trunc(x)),
    FORMULA("(rest = frexp(x, power), rest + T(power))",
            std::scalbn(x, -std::ilogb(x) - 1) + std::ilogb(x) + 1),
    FORMULA("length(V(x, y, 1))", std::hypot(x, y, 1)),
    FORMULA("distance(V(x, y, 1), V(1))", std::hypot(x - 1, y - 1)),
    FORMULA("normalize(V(x, y, 1)).x", x / std::hypot(x, y, 1)),
    FORMULA("dot(cross(V(x, y, 1), V(1, 2, 3)), V(1, 0, 2))", 3 * y - 2 + 2 * (2 * x - y)),
    FORMULA("faceforward(V(y), V(x, 0, 0), V(1)).z", x < 0 ? y : -y),
    FORMULA("dot(reflect(V(x, y, 1), V(0, 1, 0)), V(1))", x - y + 1),
    FORMULA("refract(V(0.6, -0.8, 0), V(0, 1, 0), y).y", -std::sqrt(1 - y * y * 0.36)),
    FORMULA("refract(V(0.8, -0.6, 0), V(0, 1, 0), y + T(2)).x", 0)};

const std::vector<Formula> transcendental{
    FORMULA("sin(x)", std::sin(x)),
    FORMULA("cos(x)", std::cos(x)),
    FORMULA("tan(y)", std::tan(y)),
    FORMULA("asin(y)", std::asin(y)),
    FORMULA("acos(-y)", std::acos(-y)),
    FORMULA("atan(x)", std::atan(x)),
    FORMULA("atan(y, x)", std::atan2(y, x)),
    FORMULA("sinh(x)", std::sinh(x)),
    FORMULA("cosh(x)", std::cosh(x)),
    FORMULA("tanh(x)", std::tanh(x)),
    FORMULA("asinh(x)", std::asinh(x)),
    FORMULA("acosh(y + T(2))", std::acosh(y + 2)),
    FORMULA("atanh(y)", std::atanh(y)),
    FORMULA("exp(x)", std::exp(x)),
    FORMULA("exp2(x)", std::exp2(x)),
    FORMULA("log(y)", std::log(y)),
    FORMULA("log2(y)", std::log2(y)),
    FORMULA("pow(y, x)", std::pow(y, x)),
    FORMULA("pow(x, T(2))", x* x),
    FORMULA("radians(x) + degrees(y)", x* std::numbers::pi / 180 + y * 180 / std::numbers::pi)};

const std::vector<Formula> special{
    FORMULA("nmin(x, nan) + nmax(nan, y) + nclamp(nan, 2, 3)", x + y + 2),
    FORMULA("T(isnan(nan)) + T(isnan(x)) * 2 + T(isinf(x / zero)) * 4 + T(isinf(x)) * 8", 5),
    FORMULA("T(nan != x) + T(nan == nan) * 2 + T(nan < x) * 4 + T(x >= y) * 8", x >= y ? 9 : 1),
    FORMULA("remainder(x, 2)", std::fmod(x, 2)),
    FORMULA("quantize(1 + y / 4096) + quantize(y / 65536) * 65536", 1),
    FORMULA("(mat2x3(1, 2, 3, 4, 5, 6) * vec2(x, y)).z", 3 * x + 6 * y),
    FORMULA("(vec3(x, y, 1) * mat2x3(1, 2, 3, 4, 5, 6)).y", 4 * x + 5 * y + 6),
    FORMULA("(mat2x3(1, 2, 3, 4, 5, 6) * mat4x2(0, 0, 0, 0, 0, 0, x, y))[3][1]", 2 * x + 5 * y),
    FORMULA("transpose(mat2x3(1, x, 3, 4, 5, 6) * y)[1][0]", x* y),
    FORMULA("outerProduct(vec3(1, 2, x), vec2(y, 5))[1][2]", x * 5),
    FORMULA("determinant(mat3(x, 2, 0, y, 1, 0, 7, 8, 3))", 3 * (x - 2 * y)),
    FORMULA("inverse(mat2(4, y, x, 4))[1][0]", -x / (16 - x * y)),
    FORMULA("dot(inverse(skewed) * skewed * vec4(1, 2, 3, 4), vec4(1, 2, 4, 8))", 49)};

class Functions : public ShaderTest {
 protected:
  void check(const std::vector<Formula>& formulas, std::string_view type, double tolerance,
             std::string_view globals = "", std::string_view locals = "") {
    // All are exact as halves.
    const Floats in = tabulate(40, [](uint32_t at) {
      return at % 2 == 0 ? (at * 37 % 380) / 64.F - 2.9921875F : (at * 11 % 53 + 6) / 64.F;
    });
    std::string source = fmt::format(R"(
        #define T float{0}_t
        #define V f{0}vec3
        BUFFER(0, vec2, a); BUFFER(1, double, o); {1}
        void main() {{
          const T x = T(a[ID].x), y = T(a[ID].y);
          T whole, rest; int power; uint at = ID * {3}; {2})",
                                     type, globals, locals, formulas.size());
    for (const Formula& it : formulas) source += fmt::format("o[at++] = {};\n", it.glsl);
    std::vector<double> out(in.size() / 2 * formulas.size());
    run(source + "}", in.size() / 2, {in, out});
    for (size_t at = 0; at < out.size(); ++at) {
      const Formula& formula = formulas[at % formulas.size()];
      const float* pair = &in[at / formulas.size() * 2];
      const double expected = formula.host(pair[0], pair[1]);
      ASSERT_NEAR(out[at], expected, tolerance * std::max(1.0, std::abs(expected)))
          << formula.glsl << " of " << pair[0] << " and " << pair[1];
    }
  }
};

TEST_P(Functions, OfFloats) {
  check(of_any_width, "32", 2e-6);
  check(transcendental, "32", 1e-5);
}

TEST_P(Functions, OfHalves) {
  check(of_any_width, "16", 4e-3);
  check(transcendental, "16", 2e-3);
}

// Constants such as 0.6 are floats.
TEST_P(Functions, OfDoubles) {
  check(of_any_width, "64", 5e-8);
}

TEST_P(Functions, OfMatricesAndSpecialValues) {
  check(special, "32", 1e-5, R"(
      spirv_instruction(set = "GLSL.std.450", id = 79) float nmin(float x, float y);
      spirv_instruction(set = "GLSL.std.450", id = 80) float nmax(float x, float y);
      spirv_instruction(set = "GLSL.std.450", id = 81) float nclamp(float x, float l, float h);
      spirv_instruction(id = 140) float remainder(float x, float y);
      spirv_instruction(id = 116) float quantize(float x);)",
        R"(const float zero = floor(y), nan = zero / zero;
           const mat4 skewed = mat4(9, x, 1, 0, y, 8, 0, 2, 1, 0, 7, x, 0, y, 1, 9);)");
}

PLAIT_ON_EVERY_DEVICE(Functions);

}  // namespace
}  // namespace plait::test
