#pragma once

#include <mutex>
#include <vector>

#include "device/device.hpp"

namespace plait::core {

// The host's steady clock, on which devices report their times too.
uint64_t now_nanoseconds();

struct Timer {
  std::unique_ptr<Timestamp> start;
  std::unique_ptr<Timestamp> end;

  std::chrono::nanoseconds elapsed() const;
};

// Lends timers, since making them is costly on a GPU. It must outlive its loans.
class TimerPool {
 public:
  struct GiveBack {
    TimerPool* pool;
    void operator()(Timer* timer) const noexcept;
  };
  using Loan = std::unique_ptr<Timer, GiveBack>;

  explicit TimerPool(Device& device) : device_(device) {}

  Loan borrow();
  // Destroys the timers that are not on loan.
  void clear();

 private:
  Device& device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Timer>> idle_;  // Has room for all that were made.
  size_t made_ = 0;
};

}  // namespace plait::core
