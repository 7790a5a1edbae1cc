// How the back ends' threads wait for one another.
#pragma once

#include <atomic>
#include <chrono>

#include "backend/common/architecture.hpp"

namespace plait::backend {

using Clock = std::chrono::steady_clock;

// Saturates, so that any timeout is valid.
Clock::time_point deadline_after(std::chrono::nanoseconds timeout);

// Whether `ready` became true within `patience`. Makes no system call.
template <std::predicate Ready>
bool spin_until(std::chrono::nanoseconds patience, Ready ready) {
  if (ready()) return true;
  const Clock::time_point deadline = deadline_after(patience);
  do {
    for (int turn = 0; turn < 8; ++turn) {
      relax();
      if (ready()) return true;
    }
  } while (Clock::now() < deadline);
  return false;
}

// As std::atomic's wait and notify_all, with a deadline and no spinning. It may return early.
void sleep_while_equal(const std::atomic<uint32_t>& word, uint32_t value,
                       Clock::time_point deadline = Clock::time_point::max());
void wake_sleepers(const std::atomic<uint32_t>& word);

// For sections of a few instructions, where a mutex would turn each collision into system calls.
class SpinLock {
 public:
  void lock() {
    while (!try_lock()) wait_until_free();
  }
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  void wait_until_free() const;

  std::atomic<bool> held_ = false;
};

// The threads still inside an object whose owner has seen its work complete and may destroy it.
class Visitors {
 public:
  // For std::scoped_lock. Any number of threads may hold it.
  void lock() { ++count_; }
  void unlock() { count_.fetch_sub(1, std::memory_order_release); }

  void wait_until_gone() const;

 private:
  std::atomic<unsigned> count_ = 0;
};

// Names the calling thread, and leaves the program's asynchronous signals to its own threads.
void become_service_thread(const char* name);

// Tells whether an object came into this process through fork, which copies no threads.
class ProcessMark {
 public:
  ProcessMark();

  bool is_inherited() const;
  // Throws DeviceLost if it is.
  void refuse_if_inherited() const;

 private:
  uint32_t forks_;
};

}  // namespace plait::backend
