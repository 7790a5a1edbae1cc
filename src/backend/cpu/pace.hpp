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

  // How long one thread may take.
  Clock::duration patience() const { return patience_; }

  bool favors_one_thread(uint64_t items) const {
    return items <= brief_items_.load(relaxed) && launches_to_share_.load(relaxed) == 0;
  }

  void note_launch(uint64_t items, Clock::duration time, bool began_alone) {
    brief_items_.store(time < 2 * patience_ ? items : 0, relaxed);
    uint32_t shared = launches_to_share_.load(relaxed);
    if (!began_alone) return launches_to_share_.store(shared - std::min(shared, 1U), relaxed);
    // Each attempt that fails puts off the next for longer. One alone may be due to an interrupt.
    constexpr uint32_t longest_pause = 255;
    shared = time <= patience_ ? 0 : pause_.load(relaxed);
    launches_to_share_.store(shared, relaxed);
    pause_.store(time <= patience_ ? 0 : std::min(2 * shared + 1, longest_pause), relaxed);
  }

 private:
  static constexpr std::memory_order relaxed = std::memory_order_relaxed;

  const Clock::duration patience_;
  std::atomic<uint64_t> brief_items_ = 0;
  std::atomic<uint32_t> launches_to_share_ = 0;
  std::atomic<uint32_t> pause_ = 0;
};

}  // namespace plait::backend::cpu
