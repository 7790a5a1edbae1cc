#include "backend/common/gpu_stream.hpp"

namespace plait::backend {
namespace {

using namespace std::chrono_literals;

// A sleep overshoots by some 60 microseconds, which is little only after a wait this long.
constexpr auto waiter_patience = 2ms;

}  // namespace

GpuStream::GpuStream(std::unique_ptr<Channel> channel)
    : channel_(std::move(channel)),
      gpu_(channel_->gpu()),
      counter_(channel_->counter()),
      attendant_([this] { return attend(); }) {}

GpuStream::~GpuStream() {
  if (gpu_.mark().is_inherited()) return;
  settle(submitted_, forever);
  counter_.announce();
  visitors_.wait_until_gone();
}

Tick GpuStream::submit(const Command& command) {
  gpu_.mark().refuse_if_inherited();
  const std::scoped_lock lock(submit_mutex_);
  plan_steps(gpu_, command, [this, before = submitted_.load()](const Step& step) {
    add(step, submitted_ == before);
  });
  if (channel_->holds_steps()) watch_held_steps();
  return submitted_;
}

Tick GpuStream::replay(const Recording& recording) {
  gpu_.mark().refuse_if_inherited();
  const std::span<const SavedStep> steps = static_cast<const GpuRecording&>(recording).steps();
  const std::scoped_lock lock(submit_mutex_);
  if (steps.size() > 1) attendant_.start();
  for (const SavedStep& saved : steps) add(saved.step(), &saved == &steps.front());
  flush();
  return submitted_;
}

void GpuStream::watch_held_steps() try {
  attendant_.start();
  attendant_.hint();
} catch (const Error&) {
  channel_->release_held_steps();
}

void GpuStream::flush() {
  if (gpu_.mark().is_inherited()) return;
  flushed_ = submitted_.load();
  channel_->release_held_steps();
}

bool GpuStream::peek(Tick tick) {
  if (counter_.poll(tick)) return true;
  gpu_.mark().refuse_if_inherited();
  channel_->release_overdue_steps();
  pump(0, Effort::Brief);
  return counter_.poll(tick);
}

bool GpuStream::wait(Tick tick, std::chrono::nanoseconds timeout) {
  if (counter_.poll(tick)) return true;
  gpu_.mark().refuse_if_inherited();
  if (timeout != 0ns) flush();
  settle(tick, timeout);
  return counter_.poll(tick);
}

void GpuStream::notify(Tick tick, std::function<void(const Error*)> done) {
  gpu_.mark().refuse_if_inherited();
  const std::scoped_lock visit(visitors_);
  const bool is_pending = !counter_.is_settled(tick);
  if (is_pending) attendant_.start();
  counter_.notify(tick, std::move(done));
  if (is_pending) await(tick);
}

void GpuStream::add(const Step& step, bool may_throw) {
  const Tick tick = submitted_ + 1;
  if (counter_.has_failed()) {
    submitted_ = tick;
    return;
  }
  const bool downloads = step.route == Route::Download;
  if (downloads) attendant_.start();
  std::optional<Error> failure;
  try {
    if (backlog_.empty() && !step.is_slow_to_issue() && try_issue(step)) {
      submitted_.store(tick, std::memory_order_release);
      if (downloads) attendant_.hint();
      return;
    }
  } catch (const Error& error) {
    // The failures of earlier work travel on the counter.
    if (may_throw && step.route != Route::Wait && error.kind() != ErrorKind::DeviceLost) throw;
    failure = error;
  }
  attendant_.start();
  backlog_.push_back({SavedStep(step), failure});
  submitted_ = tick;
  if (downloads) {
    await(tick);
  } else if (backlog_.size() <= 2) {  // The one before may have been issued just now.
    attendant_.call();
  }
}

bool GpuStream::try_issue(const Step& step) {
  const Tick needed = channel_->prerequisite(step);
  if (counter_.completed() < needed) pump(needed, Effort::Brief);
  if (counter_.completed() < needed) return false;
  if (step.route == Route::Wait) return try_issue_wait(step);
  channel_->issue(step);
  // The bus moves one part of a large copy while the host stages the next.
  if (step.is_slow_to_issue()) channel_->release_held_steps();
  return true;
}

bool GpuStream::try_issue_wait(const Step& step) {
  const auto [stream, tick] = std::get<Wait>(step.command);
  auto* sibling = dynamic_cast<GpuStream*>(stream);
  const bool follows = sibling != nullptr && !sibling->counter_.is_settled(tick) &&
                       channel_->follow(*sibling->channel_, tick);
  if (!follows && !stream->wait(tick, 0ns)) {
    channel_->request(channel_->issued());
    return false;
  }
  channel_->issue(step);
  return true;
}

void GpuStream::await(Tick tick) {
  for (Tick seen = awaited_; seen < tick && !awaited_.compare_exchange_weak(seen, tick);) {
  }
  attendant_.call();
}

// Returns whether the host did something towards the stream's progress.
bool GpuStream::pump(Tick wanted, Effort effort) {
  channel_->request(wanted);
  const std::unique_lock lock(pump_lock_, std::try_to_lock);
  if (!lock) return false;
  const bool has_delivered = channel_->retire(effort);
  const bool may_issue = effort == Effort::Full && channel_->issued() < wanted;
  if (may_issue) counter_.announce();  // A host call may keep this thread for long.
  return (may_issue && issue_from_backlog()) || has_delivered;
}

bool GpuStream::issue_from_backlog() {
  std::unique_lock lock(submit_mutex_);
  if (counter_.has_failed()) backlog_.clear();
  if (backlog_.empty()) return false;
  Deferred& first = backlog_.front();
  lock.unlock();

  if (first.error) {
    // The caller will free what earlier steps use, so they must be over.
    channel_->request(channel_->issued());
    if (counter_.completed() == channel_->issued()) counter_.fail(*first.error);
    return false;
  }
  try {
    if (!try_issue(first.saved.step())) return false;
  } catch (const std::exception&) {
    first.error = current_error();
    return true;
  }
  if (channel_->issued() == flushed_) channel_->release_held_steps();
  lock.lock();
  backlog_.pop_front();
  return true;
}

void GpuStream::settle(Tick tick, std::chrono::nanoseconds timeout) {
  const Effort effort = timeout == forever ? Effort::Full : Effort::Brief;
  const Clock::time_point deadline = deadline_after(timeout);
  for (Backoff backoff(waiter_patience); !counter_.is_settled(tick);) {
    const bool has_worked = pump(tick, effort);
    if (counter_.is_settled(tick) || Clock::now() >= deadline) return;
    if (has_worked) {
      backoff.restart();
    } else {
      channel_->pause(backoff, deadline);
    }
  }
}

Attendant::Outlook GpuStream::attend() {
  using enum Attendant::Outlook;
  const Tick awaited = awaited_;
  const Tick submitted = submitted_;
  const bool has_backlog = channel_->issued() < submitted && !counter_.has_failed();
  if (!has_backlog) channel_->release_overdue_steps();
  const Tick wanted = has_backlog ? submitted : std::max(awaited, channel_->last_download());
  const bool has_worked = !counter_.is_settled(wanted) && pump(wanted, Effort::Full);
  // Read before announcing, so that a tick which settles just now is announced next time.
  const bool is_awaited = !counter_.is_settled(awaited);
  counter_.announce();
  if (has_worked && (has_backlog || is_awaited)) return Progressing;
  if (has_backlog || is_awaited) return Waiting;
  return counter_.is_settled(channel_->last_download()) ? Idle : Watching;
}

}  // namespace plait::backend
