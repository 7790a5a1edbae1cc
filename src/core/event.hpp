#pragma once

#include <atomic>
#include <optional>

#include "core/timer.hpp"

namespace plait::core {

class Queue;
using QueueList = std::vector<std::shared_ptr<Queue>>;

// In the order in which they are reached.
enum class EventState { Held, Submitted, Complete, Failed };

// On the host's steady clock, in nanoseconds.
struct EventTimes {
  uint64_t queued = 0;
  uint64_t submitted = 0;
  uint64_t started = 0;
  uint64_t ended = 0;
};

// The progress of one command: a name for a tick of its queue's stream, which costs the device
// nothing. A user event has no command, and is held until the user settles it.
class Event : public std::enable_shared_from_this<Event> {
 public:
  // Receives null, or the reason for a failure.
  using Callback = std::function<void(const Error*)>;

  // A user event.
  Event() = default;
  // For Queue.
  explicit Event(std::shared_ptr<Queue> queue);

  // Asks the device if need be.
  EventState state();
  // Of one that `state` has found submitted: whether the device has nothing to do before it.
  bool is_running() const;
  // Of a failed event.
  const Error& error() const { return error_.value(); }
  // Throws the error of a failed event.
  void wait();
  // Likewise, but returns false if the event is still to come after `timeout`.
  bool wait_for(std::chrono::nanoseconds timeout);

  // Calls back, on Plait's callback thread, once the event has reached `state` or has failed.
  void on(EventState state, Callback callback);

  // Completes a user event, or fails it and the commands that wait for it. To be called once.
  void settle(std::optional<Error> failure = std::nullopt);

  // Of a complete event of a queue that profiles.
  EventTimes times() const;

 private:
  friend class Queue;

  struct Listener {
    EventState state;
    Callback callback;
  };

  EventState known_state() const { return state_.load(std::memory_order_acquire); }
  void wait_while_held();
  // If the event is held, `queue` will be resumed when that ends.
  EventState hold_back(Queue& queue);
  // Adds the queues that were held back to `resumable`. Returns whether callbacks remain.
  bool advance(EventState state, QueueList& resumable);
  void fail(const Error& error, QueueList& resumable);
  void post(Callback callback);

  const std::shared_ptr<Queue> queue_;
  std::atomic<EventState> state_ = EventState::Held;

  // Each is written before the state that makes it readable.
  Tick tick_ = 0;
  std::optional<Error> error_;
  EventTimes host_times_;
  TimerPool::Loan timer_{nullptr, {}};

  std::mutex mutex_;
  std::vector<Listener> listeners_;  // By rising state.
  QueueList held_back_;
};

}  // namespace plait::core
