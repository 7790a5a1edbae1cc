#include "core/event.hpp"

#include <algorithm>
#include <thread>

#include "core/queue.hpp"
#include "core/service_thread.hpp"

namespace plait::core {
namespace {

constexpr std::chrono::microseconds held_poll_period(100);

}  // namespace

Event::Event(std::shared_ptr<Queue> queue) : queue_(std::move(queue)) {
  if (queue_->options().profiles) host_times_.queued = now_nanoseconds();
}

EventState Event::state() {
  if (known_state() == EventState::Submitted) queue_->poll();
  return known_state();
}

bool Event::is_running() const {
  return queue_->is_running(*this) || known_state() != EventState::Submitted;
}

void Event::wait_while_held() {
  while (known_state() == EventState::Held) {
    if (!queue_ || !queue_->work_off_pause()) state_.wait(EventState::Held);
  }
}

void Event::wait() {
  wait_while_held();
  if (known_state() == EventState::Submitted) queue_->wait(tick_);
  if (known_state() == EventState::Failed) throw Error(error());
}

bool Event::wait_for(std::chrono::nanoseconds timeout) {
  using Clock = std::chrono::steady_clock;
  const auto left = [timeout, start = Clock::now()] {
    return std::max(timeout - (Clock::now() - start), Clock::duration::zero());
  };
  // An atomic has no timed wait, and few events are held.
  while (known_state() == EventState::Held && left().count() != 0) {
    std::this_thread::sleep_for(std::min<Clock::duration>(left(), held_poll_period));
  }
  if (known_state() == EventState::Held) return false;
  if (known_state() == EventState::Submitted && !queue_->is_settled_within(tick_, left()))
    return false;
  wait();
  return true;
}

void Event::on(EventState state, Callback callback) {
  this->state();
  std::unique_lock lock(mutex_);
  if (known_state() >= state) return post(std::move(callback));
  listeners_.insert(std::ranges::upper_bound(listeners_, state, {}, &Listener::state),
                    {state, std::move(callback)});
  // For a held event, the queue does this when it submits the command.
  if (known_state() == EventState::Submitted && listeners_.size() == 1) {
    lock.unlock();
    queue_->poll_after(tick_);
  }
}

void Event::settle(std::optional<Error> failure) {
  QueueList resumable;
  if (failure) {
    fail(*failure, resumable);
  } else {
    advance(EventState::Complete, resumable);
  }
  Queue::resume(std::move(resumable));
}

// A device's clock is matched to the host's only roughly.
EventTimes Event::times() const {
  EventTimes times = host_times_;
  times.started = std::max(timer_->start->nanoseconds(), times.submitted);
  times.ended = times.started + timer_->elapsed().count();
  return times;
}

EventState Event::hold_back(Queue& queue) {
  if (known_state() != EventState::Held) return known_state();
  const std::scoped_lock lock(mutex_);
  const auto is_this = [&](const auto& other) { return other.get() == &queue; };
  if (known_state() == EventState::Held && std::ranges::none_of(held_back_, is_this)) {
    held_back_.push_back(queue.shared_from_this());
  }
  return known_state();
}

bool Event::advance(EventState state, QueueList& resumable) {
  const std::scoped_lock lock(mutex_);
  if (state_.exchange(state) == EventState::Held) state_.notify_all();
  std::ranges::move(held_back_, std::back_inserter(resumable));
  held_back_.clear();
  if (listeners_.empty()) return false;

  const auto later = std::ranges::upper_bound(listeners_, state, {}, &Listener::state);
  for (Listener& listener : std::span(listeners_.begin(), later)) {
    post(std::move(listener.callback));
  }
  listeners_.erase(listeners_.begin(), later);
  return !listeners_.empty();
}

void Event::fail(const Error& error, QueueList& resumable) {
  error_ = error;
  advance(EventState::Failed, resumable);
}

void Event::post(Callback callback) {
  ServiceThread::callbacks().post([self = shared_from_this(), callback = std::move(callback),
                                   failed = known_state() == EventState::Failed] {
    callback(failed ? &self->error() : nullptr);
  });
}

}  // namespace plait::core
