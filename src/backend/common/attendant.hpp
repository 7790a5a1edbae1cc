#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "backend/common/waiting.hpp"

namespace plait::backend {

// Paces a loop that polls: it spins at first, then sleeps for a small part of the time waited.
class Backoff {
 public:
  explicit Backoff(std::chrono::nanoseconds patience) : patience_(patience) {}

  void restart() { start_ = Clock::now(); }
  std::chrono::nanoseconds waited() const { return Clock::now() - start_; }
  // Zero while the loop should spin.
  std::chrono::nanoseconds pause() const;

 private:
  std::chrono::nanoseconds patience_;
  Clock::time_point start_ = Clock::now();
};

// A thread that moves a stream along while nobody waits for it. It starts at the first call.
class Attendant {
 public:
  enum class Outlook {
    Progressing,
    Waiting,   // There is something to do as soon as the GPU is ready for it.
    Watching,  // There is something that a waiting thread will probably do first.
    Idle,
  };

  explicit Attendant(std::function<Outlook()> attend) : attend_(std::move(attend)) {}
  Attendant(const Attendant&) = delete;
  Attendant& operator=(const Attendant&) = delete;
  ~Attendant();

  // Must come before `call` or `hint`. Throws OutOfResources.
  void start();
  // Has it attend at once.
  void call() { signal(Rest::Nap); }
  // Has it attend within a millisecond. While hints keep coming, this makes no system call.
  void hint() { signal(Rest::Sleep); }

 private:
  enum class Rest { None, Nap, Sleep };

  void run();
  void signal(Rest least_to_interrupt);

  const std::function<Outlook()> attend_;
  const ProcessMark mark_;
  std::atomic<uint32_t> signals_ = 0;
  std::atomic<Rest> rest_ = Rest::None;
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::unique_ptr<std::thread> thread_;
};

}  // namespace plait::backend
