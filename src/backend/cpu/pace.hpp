#pragma once

#include <atomic>

#include "backend/common/waiting.hpp"

namespace plait::backend::cpu {

// Learns whether a kernel's launches are over so soon that one thread beats many. It only advises,
// so threads update it without a lock.
class Pace {
 public:
  // Sharing a launch moves its data and its bookkeeping between cores, the more so the more cores.
  explicit Pace(unsigned threads)
      : patience_(std::chrono::nanoseconds(2000 + 400 * std::min(threads, 32U))) {}

  // When a launch that began on one thread must be shared after all.
  Clock::duration deadline() const { return 3 * patience_; }

  bool favors_one_thread(uint64_t items) const {
    return items <= brief_items_.load(relaxed) && launches_to_share_.load(relaxed) == 0;
  }

  void note_launch(uint64_t items, Clock::duration time, bool began_alone) {
    brief_items_.store(time < (began_alone ? deadline() : 2 * patience_) ? items : 0, relaxed);
    if (!began_alone) {
      const uint32_t left = launches_to_share_.load(relaxed);
      return launches_to_share_.store(left - std::min(left, 1U), relaxed);
    }
    // The first few launches on one thread must fetch their data from the other cores.
    constexpr uint32_t most_misses = 3;
    constexpr uint32_t longest_pause = 1023;
    const uint32_t misses = time <= patience_ ? 0 : misses_.load(relaxed) + 1;
    const bool gives_up = misses > most_misses || time >= deadline();
    misses_.store(gives_up ? 0 : misses, relaxed);
    if (misses == 0) pause_.store(0, relaxed);
    if (!gives_up) return;
    pause_.store(std::min(4 * pause_.load(relaxed) + 3, longest_pause), relaxed);
    launches_to_share_.store(pause_.load(relaxed), relaxed);
  }

 private:
  static constexpr std::memory_order relaxed = std::memory_order_relaxed;

  const Clock::duration patience_;  // Up to this time, one thread is the faster.
  std::atomic<uint64_t> brief_items_ = 0;
  std::atomic<uint32_t> launches_to_share_ = 0;
  std::atomic<uint32_t> misses_ = 0;
  std::atomic<uint32_t> pause_ = 0;  // After an attempt that fails. It grows with each.
};

}  // namespace plait::backend::cpu
