// Notices that jobs have finished, completes their events and lets go of what they used.
//
// Usually a waiting or enqueuing thread does that in passing. For the rest, the housekeeping thread
// visits each queue that is in use on a timer, so that no enqueue has to wake it.
#include <algorithm>

#include "base/log.hpp"
#include "core/queue.hpp"
#include "core/service_thread.hpp"

namespace plait::core {
namespace {

using VisitPeriod = std::chrono::duration<int64_t, std::ratio<5, 1000>>;
constexpr unsigned idle_visits_before_rest = 8;
constexpr size_t most_spare_jobs = 4096;

struct Registry {
  std::mutex mutex;
  std::vector<std::weak_ptr<Queue>> queues;
  std::mutex reclaiming;  // No queue is closed while another thread waits for its stream.
};

Registry& registry() {
  static Registry instance;
  return instance;
}

void prepare_in_background(Device& device) {
  std::function<void()> preparation = device.take_preparation();
  if (!preparation) return;
  // A GPU's driver is torn down at exit, whoever is inside it.
  ServiceThread::renew_exit_handler();
  ServiceThread::compiler().post_at(ServiceThread::Clock::now(), [run = std::move(preparation)] {
    try {
      run();
    } catch (const std::exception& error) {
      log(LogLevel::Detail, "The first command will have to try again: {}", error.what());
    }
  });
}

}  // namespace

std::shared_ptr<Queue> Queue::create(Device& device, const QueueOptions& options) {
  prepare_in_background(device);
  auto queue = std::make_shared<Queue>(Private(), device, options);
  const std::scoped_lock lock(registry().mutex);
  std::erase_if(registry().queues, [](const auto& other) { return other.expired(); });
  registry().queues.push_back(queue);
  return queue;
}

void Queue::reclaim_memory() {
  const std::scoped_lock reclaiming(registry().reclaiming);
  std::unique_lock registry_lock(registry().mutex);
  const std::vector<std::weak_ptr<Queue>> queues = registry().queues;
  registry_lock.unlock();
  for (const std::weak_ptr<Queue>& weak : queues) {
    const std::shared_ptr<Queue> queue = weak.lock();
    if (!queue) continue;
    std::unique_lock lock(queue->mutex_);
    if (queue->running_.empty()) continue;
    const Tick tick = queue->channel_.last_tick();
    lock.unlock();
    queue->await(tick);
  }
}

void Queue::close() noexcept {
  try {
    finish();
  } catch (const std::exception& error) {
    log(LogLevel::FailedCall, "A queue was closed after a failure: {}", error.what());
  }
  const std::scoped_lock lock(registry().reclaiming, mutex_);
  channel_.close();
  running_.clear();
  timers_.clear();
  printer_.reset();
}

void Queue::retire_front(const Error* failure) {
  Job& job = running_.front();
  const std::optional<Error> verdict = failure == nullptr ? job.check() : std::nullopt;
  if (verdict) {
    // Without an event, nothing else would tell.
    log(job.event ? LogLevel::FailedCall : LogLevel::Warning, "A command failed: {}",
        verdict->what());
    failure = &*verdict;
  }
  if (failure == nullptr) job.report_times();
  if (job.event) {
    QueueList none;  // Nothing is held back by a submitted event.
    if (failure != nullptr) {
      job.event->fail(*failure, none);
    } else {
      if (options_.profiles) job.event->timer_ = std::move(job.timer);
      job.event->advance(EventState::Complete, none);
    }
  }
  job.clear();
  spare_.splice(spare_.begin(), running_, running_.begin());
  if (spare_.size() > most_spare_jobs) spare_.pop_back();
}

void Queue::retire_finished(bool is_awaited) {
  while (!running_.empty()) {
    try {
      Stream& stream = *channel_.stream();
      const Tick tick = running_.front().tick;
      if (!(is_awaited ? stream.wait(tick, {}) : stream.peek(tick))) return;
      retire_front(nullptr);
    } catch (const Error& failure) {
      channel_.await_side_streams();
      retire_front(&failure);
    }
  }
}

void Queue::poll() {
  const std::scoped_lock lock(mutex_);
  if (!running_.empty()) flush();
  retire_finished(true);
}

// A stream starts a command once it has finished those before it, and other streams theirs.
bool Queue::is_running(const Event& event) {
  std::unique_lock lock(mutex_);
  if (running_.empty() || running_.front().event.get() != &event) return false;
  const std::vector<std::shared_ptr<Event>> prerequisites = running_.front().prerequisites;
  lock.unlock();
  return std::ranges::all_of(
      prerequisites, [](const auto& other) { return other->state() == EventState::Complete; });
}

std::optional<Error> Queue::await(Tick tick) {
  try {
    channel_.stream()->wait(tick, Stream::forever);
    const std::scoped_lock lock(mutex_);
    while (!running_.empty() && running_.front().tick <= tick) retire_front(nullptr);
    return std::nullopt;
  } catch (const Error& failure) {
    poll();
    return failure;
  }
}

bool Queue::is_settled_within(Tick tick, std::chrono::nanoseconds timeout) try {
  return channel_.stream()->wait(tick, timeout);
} catch (const Error&) {
  return true;
}

void Queue::wait(Tick tick) {
  if (const std::optional<Error> failure = await(tick)) throw Error(*failure);
}

// The back end's thread must not become the queue's last owner: it would destroy its own stream.
void Queue::after(Tick tick, ServiceThread& thread, void (*task)(const std::shared_ptr<Queue>&)) {
  channel_.stream()->notify(tick, [weak = weak_from_this(), &thread, task](const Error*) {
    thread.post([weak, task] {
      if (const std::shared_ptr<Queue> queue = weak.lock()) task(queue);
    });
  });
}

void Queue::poll_after(Tick tick) {
  after(tick, ServiceThread::callbacks(),
        [](const std::shared_ptr<Queue>& queue) { queue->poll(); });
}

void Queue::keep_tended() {
  idle_visits_ = 0;
  if (is_tended_) return;
  schedule_visit();
  is_tended_ = true;
}

// The pending visit keeps the queue alive. All queues are visited at the same moments.
void Queue::schedule_visit() {
  const auto due = std::chrono::floor<VisitPeriod>(ServiceThread::Clock::now()) + VisitPeriod(1);
  ServiceThread::housekeeping().post_at(
      due, [self = shared_from_this()] { self->visit(self.use_count() == 1); });
}

void Queue::visit(bool is_abandoned) {
  // Whoever has the lock is tending the queue, and should not be made to wake this thread.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) {
    retire_finished();
    const bool is_idle = running_.empty() && paused_until_ == 0;
    if (is_idle && (is_abandoned || ++idle_visits_ > idle_visits_before_rest)) {
      is_tended_ = false;
      return;
    }
  }
  schedule_visit();
}

}  // namespace plait::core
