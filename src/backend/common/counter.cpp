#include "backend/common/counter.hpp"

#include <algorithm>

namespace plait::backend {

void Counter::advance(Tick tick) {
  Tick seen = completed_.load(std::memory_order_relaxed);
  while (seen < tick && !completed_.compare_exchange_weak(seen, tick)) {
  }
}

void Counter::fail(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (has_failed_) return;
  error_ = error;
  has_failed_ = true;
}

void Counter::announce() {
  while (next_awaited_ != never && is_settled(next_awaited_)) {
    Tick tick = 0;
    if (const Callback done = take_due(tick)) done(outcome(tick));
  }
}

bool Counter::poll(Tick tick) const {
  if (!is_settled(tick)) return false;
  if (const Error* error = outcome(tick)) throw Error(*error);
  return true;
}

void Counter::sleep(Tick tick, Clock::time_point deadline) {
  while (Clock::now() < deadline) {
    std::unique_lock lock(mutex_);
    const uint32_t wakes = wake_count_;
    next_sleeper_ = std::min(next_sleeper_, tick);
    update_next_awaited();
    lock.unlock();
    if (is_settled(tick)) return;
    sleep_while_equal(wake_count_, wakes, deadline);
    if (is_settled(tick)) return;
  }
}

void Counter::notify(Tick tick, Callback done) {
  {
    const std::scoped_lock lock(mutex_);
    const auto place = std::ranges::upper_bound(notifications_, tick, {}, &Notification::tick);
    notifications_.insert(place, {tick, std::move(done)});
    update_next_awaited();
  }
  announce();
}

const Error* Counter::outcome(Tick settled) const {
  return settled <= completed_ ? nullptr : &*error_;
}

Counter::Callback Counter::take_due(Tick& tick) {
  std::unique_lock lock(mutex_);
  const bool wakes = next_sleeper_ != never && is_settled(next_sleeper_);
  if (wakes) {
    next_sleeper_ = never;
    ++wake_count_;
  }
  Callback done;
  if (!notifications_.empty() && is_settled(notifications_.front().tick)) {
    tick = notifications_.front().tick;
    done = std::move(notifications_.front().done);
    notifications_.pop_front();
  }
  update_next_awaited();
  lock.unlock();
  if (wakes) wake_sleepers(wake_count_);
  return done;
}

void Counter::update_next_awaited() {
  next_awaited_ =
      std::min(next_sleeper_, notifications_.empty() ? never : notifications_.front().tick);
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::OutOfHostMemory, "The host ran out of memory."};
  } catch (const std::exception& error) {
    return {ErrorKind::Internal, error.what()};
  }
}

}  // namespace plait::backend
