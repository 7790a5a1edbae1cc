#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "backend/common/waiting.hpp"
#include "device/device.hpp"

namespace plait::backend {

// A stream's rising counter, with the threads and callbacks that wait on it. While there are none,
// advancing it takes no lock.
class Counter {
 public:
  using Callback = std::function<void(const Error*)>;

  // These two change the state only, so they may be called under a lock. `announce` must follow.
  void advance(Tick tick);
  // Fails each tick that has not completed. The first error stays.
  void fail(const Error& error);
  // Wakes the threads and runs the callbacks whose ticks have settled.
  void announce();

  Tick completed() const { return completed_; }
  bool has_failed() const { return has_failed_; }
  bool is_settled(Tick tick) const { return tick <= completed_ || has_failed_; }
  // Whether `tick` has completed. Throws if it has failed.
  bool poll(Tick tick) const;

  // Returns when `tick` has settled or the deadline has passed.
  void sleep(Tick tick, Clock::time_point deadline);
  void notify(Tick tick, Callback done);

 private:
  static constexpr Tick never = UINT64_MAX;

  struct Notification {
    Tick tick;
    Callback done;
  };

  const Error* outcome(Tick settled) const;
  Callback take_due(Tick& tick);
  void update_next_awaited();

  std::atomic<Tick> completed_ = 0;
  std::atomic<Tick> next_awaited_ = never;
  std::atomic<bool> has_failed_ = false;
  std::atomic<uint32_t> wake_count_ = 0;

  std::mutex mutex_;
  std::optional<Error> error_;
  Tick next_sleeper_ = never;
  std::deque<Notification> notifications_;  // By rising tick.
};

// The exception being handled, in the form in which it travels on a counter.
Error current_error();

}  // namespace plait::backend
