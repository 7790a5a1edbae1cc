// What the cases of every suite are made of: some work, its inputs and its check.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "harness/suite.hpp"

namespace plait::bench {

using Action = std::function<void()>;

struct Workload {
  Action run;          // What is timed, together with the wait for whatever it leaves in the queue.
  Action check;        // Follows one run on spoiled outputs, and throws if the result is wrong.
  int operations = 1;  // Times are reported for one of these.
  std::function<double()> figure;  // If set, it follows each run and replaces the run's time.
};

template <typename Session>
struct CaseFor {
  std::string name;
  std::function<Workload(Session&)> prepare;
  std::string group = "kernel";
  Unit unit = Unit::Seconds;
};

// The sizes and the data of one case.
class Inputs {
 public:
  explicit Inputs(const Settings& settings)
      : size_(settings.size), is_odd_(settings.has_odd_sizes) {}

  int pick(int tiny, int small, int medium, int large) const {
    return std::array{tiny, small, medium, large}[static_cast<size_t>(size_)];
  }

  int pick(int for_cpu, int large) const { return size_ == Size::Large ? large : for_cpu; }

  // For an extent that may be any number, and is odd on request.
  int size(int extent) const { return is_odd_ ? extent | 3 : extent; }
  int size(int tiny, int small, int medium, int large) const {
    return size(pick(tiny, small, medium, large));
  }

  // The same data on every driver: whole numbers in [low, high], or reals in [low, high).
  template <typename T>
  std::vector<T> random(size_t count, double low, double high) {
    const double span = high - low + (std::is_integral_v<T> ? 1 : 0);
    std::vector<T> values(count);
    for (T& value : values) {
      random_state_ = random_state_ * 6364136223846793005 + 1442695040888963407;
      value = static_cast<T>(low + span * 0x1p-32 * static_cast<uint32_t>(random_state_ >> 32));
    }
    return values;
  }

 protected:
  void restart_random() { random_state_ = 1; }

 private:
  Size size_;
  bool is_odd_;
  uint64_t random_state_ = 1;
};

inline Action in_order(std::vector<Action> steps) {
  return [steps = std::move(steps)] {
    for (const Action& step : steps) step();
  };
}

template <typename... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

// The sum of `term(k)` for k in [first, end).
double sum(int first, int end, auto term) {
  double total = 0;
  for (int k = first; k < end; ++k) total += term(k);
  return total;
}

// Checks that `actual[i]` is within `tolerance` of `expected(i)`, for the elements at both ends and
// an even sample of the rest, and that no element is a NaN. For reals above one, it is relative.
template <template <typename> class Array, typename T>
Action expect(const auto& session, const Array<T>& actual, double tolerance, const auto& expected) {
  return [=, &session] {
    const std::vector<T>& values = session.read(actual);
    const int count = values.size();
    constexpr int ends = 40;
    const int stride = count / 1500 | 1;
    for (int i = 0; i < count; i += i < ends || i + stride + ends >= count ? 1 : stride) {
      const auto wanted = expected(i);
      const auto real = static_cast<double>(wanted);
      const double limit = tolerance * (std::is_integral_v<T> ? 1 : std::max(1.0, std::abs(real)));
      require(tolerance == 0 ? values[i] == static_cast<T>(wanted)
                             : std::abs(static_cast<double>(values[i]) - real) <= limit,
              "Element {} is {}, but should be {}.", i, values[i], wanted);
    }
    if constexpr (std::is_floating_point_v<T>) {
      require(std::ranges::none_of(values, [](T value) { return std::isnan(value); }),
              "An element is a NaN or was not written.");
    }
  };
}

// Checks every element. `expected` is called once, at the first check.
template <template <typename> class Array, typename T>
Action expect_all(const auto& session, const Array<T>& actual, const auto& expected) {
  return [=, &session, wanted = std::vector<T>()]() mutable {
    if (wanted.empty()) wanted = expected();
    const std::vector<T>& values = session.read(actual);
    const size_t same = std::ranges::mismatch(values, wanted).in1 - values.begin();
    require(same == values.size(), "Element {} is wrong.", same);
  };
}

}  // namespace plait::bench
