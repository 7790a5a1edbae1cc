#include "core/timer.hpp"

#include <algorithm>
#include <bit>

namespace plait::core {

uint64_t now_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::chrono::nanoseconds Timer::elapsed() const {
  const uint64_t started = start->nanoseconds();
  return std::chrono::nanoseconds(std::max(started, end->nanoseconds()) - started);
}

TimerPool::Loan TimerPool::borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    idle_.reserve(std::bit_ceil(++made_));
    idle_.push_back(
        std::make_unique<Timer>(Timer{device_.make_timestamp(), device_.make_timestamp()}));
  }
  Loan loan(idle_.back().release(), GiveBack{this});
  idle_.pop_back();
  return loan;
}

void TimerPool::clear() {
  const std::scoped_lock lock(mutex_);
  idle_.clear();
}

void TimerPool::GiveBack::operator()(Timer* timer) const noexcept {
  const std::scoped_lock lock(pool->mutex_);
  pool->idle_.emplace_back(timer);
}

}  // namespace plait::core
