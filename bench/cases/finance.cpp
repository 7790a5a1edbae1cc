#include <numbers>

#include "cases/cases.hpp"

namespace plait::bench {
namespace {

Workload black_scholes(Session& s) {
  constexpr float rate = 0.03F, volatility = 0.25F;
  const int n = s.size(4000, 500'000, 10'000'000, 16'000'000);
  const auto spots = s.input<float>(n, 5, 30), strikes = s.input<float>(n, 5, 30);
  const auto years = s.input<float>(n, 0.25, 5);
  const auto calls = s.output<float>(n);
  return {s.launch("black_scholes", {{n}}, rate, volatility, spots, strikes, years, calls),
          expect(s, calls, 1e-4, [=](int i) {
            const auto cdf = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
            const double t = years[i], spread = volatility * std::sqrt(t);
            const double discounted = strikes[i] * std::exp(-rate * t);
            const double d1 = std::log(spots[i] / discounted) / spread + spread / 2;
            return spots[i] * cdf(d1) - discounted * cdf(d1 - spread);
          })};
}

Workload monte_carlo(Session& s) {
  constexpr int steps = 50;
  constexpr float drift = 0.0004F, spread = 0.03F, strike = 0.95F;
  const int n = s.size(128, 8192, 131'072, 2'097'152);
  const auto seeds = s.input<uint32_t>(n, 0, UINT32_MAX);
  const auto payoffs = s.output<float>(n);
  return {s.launch("monte_carlo", {{n}, {64}, Groups::Dividing}, steps, drift, spread, strike,
                   seeds, payoffs),
          expect(s, payoffs, 1e-4, [=](int i) {
            auto uniform = [state = seeds[i]]() mutable {
              state = state * 1664525 + 1013904223;
              return ((state >> 8) + 1) * 0x1p-24;
            };
            double price = 1;
            const double total = sum(0, steps, [&](int) {
              const double radius = std::sqrt(-2 * std::log(uniform()));
              const double normal = radius * std::cos(2 * std::numbers::pi * uniform());
              return price *= std::exp(drift + spread * normal);
            });
            return std::max(total / steps - strike, 0.0);
          })};
}

Workload binomial(Session& s) {
  constexpr int steps = 199;
  constexpr float move = 0.02F, up = 0.498F, down = 0.5018F;
  const int n = s.size(2, 128, 2048, 32768);
  const auto spots = s.input<float>(n, 0.7, 1.4);
  const auto calls = s.output<float>(n);
  return {s.launch("binomial", {{n * (steps + 1)}, {steps + 1}, Groups::Fixed}, move, up, down,
                   spots, calls, cl::Local((steps + 1) * sizeof(float))),
          expect(s, calls, 1e-4, [=](int i) {
            double weight = std::pow(double{down}, steps);
            return sum(0, steps + 1, [&](int ups) {
              const double payoff =
                  std::max(spots[i] * std::exp(move * (2.0 * ups - steps)) - 1, 0.0);
              return payoff * std::exchange(weight, weight * up / down * (steps - ups) / (ups + 1));
            });
          })};
}

Workload annuity(Session& s) {
  const int n = s.size(1000, 150'000, 4'000'000, 8'000'000);
  const auto rates = s.input<double>(n, 0.001, 0.01), months = s.input<double>(n, 12, 360);
  const auto out = s.output<double>(2 * n);
  return {s.launch("annuity", {{n}}, rates, months, out), expect(s, out, 1e-10, [=](int i) {
            const double rate = rates[i / 2];
            const double payment = rate / (1 - std::pow(1 + rate, -months[i / 2]));
            return i % 2 == 0 ? payment : -std::log1p(-rate / (1.1 * payment)) / std::log1p(rate);
          })};
}

}  // namespace

std::vector<Case> finance_cases() {
  return {{"black_scholes", black_scholes},
          {"monte_carlo", monte_carlo},
          {"binomial", binomial},
          {"annuity", annuity}};
}

}  // namespace plait::bench
