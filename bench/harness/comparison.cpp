#include "harness/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace plait::bench {
namespace {

constexpr double no_figure = std::numeric_limits<double>::infinity();

struct Result {
  double figure = no_figure;  // Of the best round.
  std::string failure;
};

// The contestants take turns in each round, and a different one begins each time.
std::vector<Result> measure(const std::vector<Contestant>& contestants, const CaseName& subject,
                            int rounds) {
  std::vector<Result> results(contestants.size());
  const auto ask_all = [&](const std::string& request, size_t first) {
    for (size_t turn = 0; turn < results.size(); ++turn) {
      const size_t index = (first + turn) % results.size();
      Result& result = results[index];
      if (!result.failure.empty()) continue;
      try {
        const std::string reply = contestants[index].respond(request);
        if (!reply.empty()) result.figure = std::min(result.figure, std::stod(reply));
      } catch (const std::exception& error) {
        result = {no_figure, fmt::format("{} failed: {}", contestants[index].name, error.what())};
      }
    }
  };
  ask_all(fmt::format("start {}", subject.name), 0);
  for (int round = 0; round < rounds; ++round) ask_all("time", round);
  ask_all("check", 0);
  return results;
}

std::string format_figure(double figure, Unit unit) {
  if (figure == no_figure) return "FAILED";
  if (unit == Unit::Bytes) return fmt::format("{:.1f} MiB", figure / (1 << 20));
  if (unit == Unit::Cores) return fmt::format("{:.2f} %", figure * 100);
  if (figure >= 1e-3) return fmt::format("{:.2f} ms", figure * 1e3);
  return fmt::format("{:.{}f} us", figure * 1e6, figure < 1e-4 ? 2 : 0);
}

// Returns the speed-up over the best peer, or zero if there is none to compare.
double print_row(const CaseName& subject, const std::vector<Result>& results) {
  fmt::print("{:<32}", fmt::format("{}/{}", subject.group, subject.name));
  double best_peer = no_figure;
  for (const Result& result : results) {
    fmt::print("{:>12}", format_figure(result.figure, subject.unit));
    if (&result != &results.front()) best_peer = std::min(best_peer, result.figure);
  }
  // A share of a core is often near zero, where a ratio is noise.
  const bool has_ratio = best_peer != no_figure && subject.unit != Unit::Cores;
  const double speedup = !has_ratio ? 0 : best_peer / results.front().figure;
  fmt::print("{}\n", speedup == 0 ? "" : fmt::format("{:>11.2f}x", speedup));
  for (const Result& result : results) {
    if (!result.failure.empty()) fmt::print("  {}\n", result.failure);
  }
  std::fflush(stdout);
  return speedup;
}

void print_mean(std::string_view group, std::vector<double> speedups) {
  const size_t cases = speedups.size();
  std::erase(speedups, 0);
  if (speedups.empty()) return;
  const double logs = std::accumulate(speedups.begin(), speedups.end(), 0.0,
                                      [](double sum, double it) { return sum + std::log(it); });
  fmt::print("{}: geometric mean {:.2f}x over {} of {} cases, least {:.2f}x\n\n", group,
             std::exp(logs / speedups.size()), speedups.size(), cases, std::ranges::min(speedups));
}

void print_heading(const std::vector<Contestant>& contestants) {
  std::string columns;
  for (const Contestant& contestant : contestants) {
    try {
      fmt::print("{}: {}\n", contestant.name, contestant.respond("device"));
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("Cannot use '{}': {}", contestant.name, error.what()));
    }
    columns += fmt::format("{:>12}", contestant.name);
  }
  fmt::print("\n{:<32}{}{:>12}\n", "case", columns, contestants.size() > 1 ? "speed-up" : "");
}

}  // namespace

bool compare(const std::vector<Contestant>& contestants, const std::vector<CaseName>& cases,
             int rounds) {
  print_heading(contestants);
  bool is_right = true;
  std::vector<double> speedups;
  for (size_t i = 0; i < cases.size(); ++i) {
    const std::vector<Result> results = measure(contestants, cases[i], rounds);
    is_right = is_right && results.front().failure.empty();
    speedups.push_back(print_row(cases[i], results));
    if (i + 1 == cases.size() || cases[i + 1].group != cases[i].group) {
      print_mean(cases[i].group, std::exchange(speedups, {}));
    }
  }
  return is_right;
}

}  // namespace plait::bench
