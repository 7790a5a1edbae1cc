#pragma once

#include <unordered_map>

#include "backend/common/waiting.hpp"

namespace plait::backend::cuda {

// Follows the launches that a program makes in quick succession, and foretells from earlier bursts
// whether it will make another or wait at once. Only then can a launch be held back without harm.
class Burst {
 public:
  // The program has submitted or demanded something. If it took long, a new burst begins.
  void resume(Clock::time_point now);
  // Whether to hold a launch of this shape back.
  bool extend(uint64_t shape);
  // The program has control again.
  void pause(Clock::time_point now) { paused_ = now; }
  void end();

  // Batches start small, so that the GPU has work while the next is gathered.
  size_t largest_batch() const;
  static constexpr size_t full_batch = 32;

 private:
  std::unordered_map<uint64_t, bool> was_followed_;  // By the hash of a burst's beginning.
  bool* outcome_ = nullptr;                          // That of the last launch.
  uint64_t hash_ = 0;
  size_t length_ = 0;
  Clock::time_point paused_;
};

}  // namespace plait::backend::cuda
