// Decides when jobs go to the stream: at once, or when what holds them has passed.
#include "core/queue.hpp"

#include <ranges>

#include "base/log.hpp"
#include "core/overtaking.hpp"
#include "core/service_thread.hpp"

namespace plait::core {
namespace {

// A long run of enqueues retires finished jobs now and then, so that it can reuse them.
constexpr size_t jobs_between_polls = 32;
// Enough to keep the device busy while further launches of a kernel wait for better code.
constexpr unsigned launches_before_pause = 2;

}  // namespace

Queue::Queue(Private, Device& device, const QueueOptions& options)
    : options_(options),
      timers_(device),
      channel_(device, options.units ? device.make_stream_within(*options.units)
                                     : device.make_stream_on(options.driver_queue)) {}

Queue::Jobs Queue::new_job() {
  Jobs jobs;
  const std::scoped_lock lock(mutex_);
  if (running_.size() % jobs_between_polls == jobs_between_polls - 1) retire_finished();
  if (spare_.empty()) spare_.emplace_back();
  jobs.splice(jobs.end(), spare_, spare_.begin());
  return jobs;
}

std::shared_ptr<Event> Queue::enqueue(Jobs jobs, const Order& order) {
  Job& job = jobs.front();
  if (!options_.out_of_order) job.follows_earlier = job.precedes_later = true;
  for (Event* event : order.after) {
    const EventState state = event->known_state();
    const bool is_ahead = state == EventState::Submitted && event->queue_.get() == this;
    if (state != EventState::Complete && !is_ahead) {
      job.prerequisites.push_back(event->shared_from_this());
    }
  }
  std::shared_ptr<Event> event;
  if (order.wants_event) job.event = event = std::make_shared<Event>(shared_from_this());

  QueueList resumable;
  std::unique_lock lock(mutex_);
  keep_tended();
  if (is_large_transfer(job)) retire_finished();  // It passes only what is still running.
  if (held_.empty() && readiness(job) == Readiness::Ready) {
    start(jobs, jobs.begin(), resumable);
    const Tick tick = job.tick;
    lock.unlock();
    if (order.blocking) wait(tick);
    return event;
  }
  if (order.blocking && !event) job.event = event = std::make_shared<Event>(shared_from_this());
  const auto added = jobs.begin();
  held_.splice(held_.end(), jobs);
  // What holds the earlier jobs resumes the queue when it passes, so they need no second look.
  if (paused_until_ != 0) {
    start_held(held_.begin(), resumable);
  } else if (!is_barred_) {
    start_held(added, resumable);
  }
  lock.unlock();
  resume(std::move(resumable));
  if (order.blocking) event->wait();
  return order.wants_event ? event : nullptr;
}

Queue::Readiness Queue::readiness(Job& job) {
  if (job.is_doomed) return Readiness::Doomed;
  bool is_blocked = false;
  for (const std::shared_ptr<Event>& event : job.prerequisites) {
    const EventState state = job.is_registered ? event->known_state() : event->hold_back(*this);
    if (state == EventState::Failed) return Readiness::Doomed;
    is_blocked |= state == EventState::Held;
  }
  job.is_registered = true;
  return is_blocked || pauses_for_better_code(job) ? Readiness::Blocked : Readiness::Ready;
}

// Code is chosen when a launch is submitted. A program that enqueues a thousand slow launches in a
// millisecond would run them all on generic code, so they are fed to the stream a few at a time
// until the variant has arrived.
bool Queue::pauses_for_better_code(const Job& job) {
  if (!job.code || !job.code->expects_better_code()) return false;
  retire_finished();
  if (!job.code->expects_better_code()) return false;
  unsigned ahead = 0;
  for (const Job& other : std::views::reverse(running_)) {
    if (other.code != job.code || ++ahead < launches_before_pause) continue;
    if (resumes_at_ != other.tick) {
      after(other.tick, ServiceThread::housekeeping(),
            [](const std::shared_ptr<Queue>& queue) { resume({queue}); });
    }
    paused_until_ = resumes_at_ = other.tick;
    return true;
  }
  return false;
}

// A thread that waits for a paused queue lends itself to the device, as it would for any other.
bool Queue::work_off_pause() {
  std::unique_lock lock(mutex_);
  const Tick tick = paused_until_;
  lock.unlock();
  if (tick == 0) return false;
  await(tick);
  resume({shared_from_this()});
  return true;
}

// Moves the job to the running ones even if this throws, since a part may have been submitted.
void Queue::start(Jobs& from, Jobs::iterator job, QueueList& resumable) {
  running_.splice(running_.end(), from, job);
  const std::shared_ptr<Event> event = std::move(job->event);
  const auto note_progress = [&] {
    job->tick = channel_.last_tick();
    channel_.hand_over_awaited(job->awaited_streams);
  };
  try {
    for (const std::shared_ptr<Event>& other : job->prerequisites) {
      if (other->known_state() == EventState::Complete) continue;
      channel_.wait_for(other->queue_->channel_.stream(), other->tick_);
    }
    const bool profiles = options_.profiles && event;
    if (profiles) event->host_times_.submitted = now_nanoseconds();
    if (!options_.profiles && is_large_transfer(*job))
      job->earliest_start = earliest_start(running_);
    job->submit(channel_, timers_, profiles);
  } catch (...) {
    note_progress();
    throw;
  }
  note_progress();
  if (!event) return;
  job->event = event;
  event->tick_ = job->tick;
  if (event->advance(EventState::Submitted, resumable)) poll_after(job->tick);
}

void Queue::start_held(Jobs::iterator first, QueueList& resumable) {
  paused_until_ = 0;
  is_barred_ = false;
  bool earlier_is_held = first != held_.begin();
  bool earlier_failed = false;
  bool barrier_failed = false;
  for (auto next = first; next != held_.end();) {
    const auto job = next++;
    job->is_doomed |= barrier_failed || (earlier_failed && job->follows_earlier);
    const Readiness state =
        earlier_is_held && job->follows_earlier ? Readiness::Blocked : readiness(*job);
    if (state == Readiness::Blocked) {
      is_barred_ = job->precedes_later;
      if (is_barred_ || paused_until_ != 0) return;
      earlier_is_held = true;
    } else if (const bool is_barrier = job->precedes_later; !start_or_fail(job, state, resumable)) {
      earlier_failed = true;
      barrier_failed |= is_barrier;
    }
  }
}

// The call that enqueued a held job has returned, so only its event can tell of a failure.
bool Queue::start_or_fail(Jobs::iterator job, Readiness state, QueueList& resumable) {
  keep_tended();
  const std::shared_ptr<Event> event = job->event;
  Error failure(ErrorKind::DependencyFailed, "A command did not run: one it waits for has failed.");
  if (state == Readiness::Doomed) {
    held_.erase(job);
  } else {
    try {
      start(held_, job, resumable);
      return true;
    } catch (const Error& error) {
      failure = error;
    } catch (const std::exception& error) {
      failure = Error(ErrorKind::OutOfHostMemory, error.what());
    }
    log(LogLevel::Warning, "A command could not be started: {}", failure.what());
  }
  if (event && event->known_state() == EventState::Held) event->fail(failure, resumable);
  return false;
}

// A loop, not recursion: queues may hold each other back in a chain of any length.
void Queue::resume(QueueList queues) {
  while (!queues.empty()) {
    const std::shared_ptr<Queue> queue = std::move(queues.back());
    queues.pop_back();
    const std::scoped_lock lock(queue->mutex_);
    queue->start_held(queue->held_.begin(), queues);
    if (!queue->running_.empty()) queue->flush();
  }
}

void Queue::finish() {
  std::unique_lock lock(mutex_);
  if (!held_.empty()) {
    lock.unlock();
    marker({.wants_event = true})->wait_while_held();
    lock.lock();
  }
  const Tick tick = channel_.last_tick();
  lock.unlock();
  wait(tick);
}

void Queue::finish_with(const Storage& storage) {
  std::vector<std::shared_ptr<Event>> users;
  std::unique_lock lock(mutex_);
  for (Job& job : held_) {
    if (!job.may_touch(storage)) continue;
    if (!job.event) job.event = std::make_shared<Event>(shared_from_this());
    users.push_back(job.event);
  }
  lock.unlock();
  for (const std::shared_ptr<Event>& user : users) user->wait_while_held();
  lock.lock();
  const Tick tick = channel_.last_tick();
  lock.unlock();
  wait(tick);
}

}  // namespace plait::core
