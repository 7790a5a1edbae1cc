// Applies an OpenCL C expression to arrays, and judges the results.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include <fmt/format.h>

#include "support/kernel_runner.hpp"

namespace plait::test {

using Real = long double;

// Every vector width divides this.
constexpr size_t sample_count = 48 * 64;

template <typename T>
std::string type_name() {
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
  constexpr std::array names{"char", "short", "int", "long"};
  return std::string(std::is_signed_v<T> ? "" : "u") + names.at(std::countr_zero(sizeof(T)));
}

// Evaluates each expression of `x`, `y` and `z`, which are vectors of `width`, in one kernel. In an
// expression N(name) appends the width to a name, and `e` and `w` are an int and an X to point at.
template <typename R, typename X, typename Y = X>
std::vector<std::vector<R>> evaluate_all(Device& device,
                                         const std::vector<std::string>& expressions,
                                         unsigned width, const std::vector<X>& x,
                                         const std::vector<Y>& y = {0},
                                         const std::vector<X>& z = {0},
                                         std::string_view options = "") {
  const auto load = [&](const char* array, size_t size) {
    return size == x.size() ? fmt::format("N(vload)(i, {})", array) : "0";
  };
  std::string source = width == 1 ? "#define N(name) name\n#define vload(i, p) (p)[i]\n"
                                    "#define vstore(v, i, p) (p)[i] = (v)\n"
                                  : fmt::format("#define N(name) name##{}\n", width);
  source += fmt::format(
      "kernel void map(global {0}* out, global const {1}* xs, global const {2}* ys,\n"
      "                global const {1}* zs) {{\n"
      "  size_t i = get_global_id(0);\n"
      "  N({1}) x = {3}, z = {5}, w; N({2}) y = {4}; N(int) e;\n",
      type_name<R>(), type_name<X>(), type_name<Y>(), load("xs", x.size()), load("ys", y.size()),
      load("zs", z.size()));
  for (const std::string& expression : expressions) {
    source += fmt::format("  N(vstore)(({}), i, out); out += {};\n", expression, x.size());
  }
  std::vector<R> all(x.size() * expressions.size());
  KernelRunner(device, source + "}", options)
      .run("map", make_line(x.size() / width), {all, x, y, z});
  std::vector<std::vector<R>> results;
  for (auto start = all.begin(); start != all.end(); start += x.size()) {
    results.emplace_back(start, start + x.size());
  }
  return results;
}

template <typename R, typename X, typename Y = X>
std::vector<R> evaluate(Device& device, const std::string& expression, unsigned width,
                        const std::vector<X>& x, const std::vector<Y>& y = {0},
                        const std::vector<X>& z = {0}, std::string_view options = "") {
  return evaluate_all<R, X, Y>(device, {expression}, width, x, y, z, options).front();
}

template <typename T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{0, 1, 2, 3, 10, Limits::max(), Limits::min(), T(Limits::max() / 2)};
  if constexpr (std::is_floating_point_v<T>) {
    values.insert(values.end(), {0.5, 1.5, 2.5, 0.25, Limits::denorm_min(), Limits::min() / 3,
                                 Limits::infinity(), Limits::quiet_NaN()});
  }
  for (size_t i = 0, count = values.size(); i < count; ++i) {
    values.push_back(static_cast<T>(std::is_floating_point_v<T> ? -values[i] : -1 - values[i]));
  }
  return values;
}

// Special values, arranged so that operands 0 and 1 meet in every pair, and then random ones: any
// bits, and moderate sizes.
template <typename T>
std::vector<T> samples(unsigned operand, size_t count = sample_count) {
  const std::vector<T> specials = special_values<T>();
  std::mt19937_64 random(operand + 1);
  std::vector<T> values;
  for (size_t i = 0; i < specials.size() * specials.size(); ++i) {
    const size_t row = i / specials.size();
    values.push_back(specials[(operand == 0 ? i : row + (operand - 1) * i) % specials.size()]);
  }
  while (values.size() < count) {
    const uint64_t bits = random();
    T value;
    std::memcpy(&value, &bits, sizeof value);
    if constexpr (std::is_floating_point_v<T>) {
      constexpr std::array<T, 6> sizes{1, 2, 12, 160, 1100, 1e5};
      const T moderate = std::uniform_real_distribution<T>(-1, 1)(random) * sizes.at(random() % 6);
      if (std::isnan(value) || random() % 4 != 0) value = moderate;
      if (random() % 32 == 0) value = std::fmod(moderate, T(1)) * std::numeric_limits<T>::min();
    } else if (random() % 2 == 0) {
      value >>= random() % (8 * sizeof(T));
    }
    values.push_back(value);
  }
  return values;
}

// In units in the last place. A wrong NaN, or a zero of the wrong sign, is infinitely far off.
template <typename T>
Real ulp_error(T result, Real exact) {
  using Limits = std::numeric_limits<T>;
  constexpr Real wrong = std::numeric_limits<Real>::infinity();
  if (std::isnan(exact) || std::isnan(result)) {
    return std::isnan(exact) && std::isnan(result) ? 0 : wrong;
  }
  if (exact == 0 && result == 0) return std::signbit(exact) == std::signbit(result) ? 0 : wrong;
  if (result == static_cast<T>(exact)) return 0;
  const Real value =
      std::isinf(result) ? std::copysign(std::ldexp(1.0L, Limits::max_exponent), result) : result;
  const int exponent =
      std::clamp(std::ilogb(exact), Limits::min_exponent - 1, Limits::max_exponent - 1);
  return std::ldexp(std::fabs(value - exact), Limits::digits - 1 - exponent);
}

// `exact(i)` is the true value of results[i]. Reports the worst one, with `operands(i)`.
template <typename T>
void expect_within(const std::string& what, const std::vector<T>& results, Real ulps,
                   const std::function<Real(size_t)>& exact,
                   const std::function<std::string(size_t)>& operands) {
  size_t worst = 0;
  Real worst_error = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    const Real error = ulp_error(results[i], exact(i));
    if (error > worst_error) std::tie(worst, worst_error) = std::pair(i, error);
  }
  EXPECT_LE(worst_error, ulps) << fmt::format("{} {} of {} gave {}, not {}", type_name<T>(), what,
                                              operands(worst), results[worst],
                                              static_cast<double>(exact(worst)));
}

}  // namespace plait::test
