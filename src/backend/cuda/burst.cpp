#include "backend/cuda/burst.hpp"

#include <utility>

#include "backend/cuda/kernel_launch.hpp"

namespace plait::backend::cuda {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_gap = 10us;
constexpr size_t most_beginnings = 4096;
// Later launches are always held, since the GPU has enough to do.
constexpr size_t longest_beginning = 2 * Burst::full_batch;

}  // namespace

void Burst::resume(Clock::time_point now) {
  const bool is_prompt = now - paused_ <= longest_gap;
  if (outcome_ != nullptr) *std::exchange(outcome_, nullptr) = is_prompt;
  if (!is_prompt) end();
}

bool Burst::extend(uint64_t shape) {
  if (++length_ > longest_beginning) return true;
  hash_ = hash_on(hash_, shape);
  if (was_followed_.size() == most_beginnings) was_followed_.clear();
  outcome_ = &was_followed_[hash_];
  return *outcome_;
}

void Burst::end() {
  hash_ = length_ = 0;
}

size_t Burst::largest_batch() const {
  constexpr size_t first = full_batch / 4;
  return length_ <= first ? first : length_ <= 3 * first ? 2 * first : full_batch;
}

}  // namespace plait::backend::cuda
