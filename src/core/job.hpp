#pragma once

#include "core/buffer.hpp"
#include "core/event.hpp"
#include "core/printer.hpp"
#include "core/variants.hpp"

namespace plait::core {

// A command of a queue with all that it keeps alive. Jobs are reused, so that their lists keep
// their capacity and an enqueue allocates nothing.
struct Job {
  struct Use {
    std::shared_ptr<Buffer> buffer;
    Sites site = 0;
    Range range;  // In the buffer's storage.
    Access access = Access::Read;
  };

  // What runs once the buffers are in place: a launch, a command, a recording or nothing.
  std::shared_ptr<Variants> code;
  Launch launch;
  Printer::Output output;
  std::optional<Command> command;
  Bytes pattern;  // Of a fill.
  const Recording* recording = nullptr;
  std::vector<Use> uses;
  std::shared_ptr<const void> kept;  // Whatever else the command or the recording points to.
  std::vector<Job> sequel;           // What follows it in a batch.
  std::vector<std::function<void()>> checks;  // Each throws if the completed job has failed.

  std::vector<std::shared_ptr<Event>> prerequisites;
  bool follows_earlier = false;  // It must wait for all earlier jobs of its queue.
  bool precedes_later = false;   // All later ones must wait for it.
  bool is_doomed = false;        // One that it had to follow has failed.
  bool is_registered = false;    // Its held prerequisites will resume its queue.
  std::shared_ptr<Event> event;

  std::optional<Tick> earliest_start;  // Of a copy that may pass the commands after this tick.

  // Set by `submit`.
  bool has_moved_data = false;  // To bring its buffers into place.
  std::vector<std::shared_ptr<Stream>> awaited_streams;
  TimerPool::Loan timer{nullptr, {}};
  Variants::Choice timed;  // If it wants the time.
  Tick tick = 0;

  Dispatch dispatch(const Variants::Choice& choice) const {
    return {choice.code,
            choice.interleaving ? launch.grid.for_threads(*choice.interleaving) : launch.grid,
            launch.arguments,
            launch.bindings,
            launch.dynamic_local_bytes,
            launch.reaches_unbound_memory};
  }
  void submit(Channel& channel, TimerPool& timers, bool profiles);
  bool may_touch(const Storage& storage) const;
  std::optional<Error> check() const;
  // Tells the kernels of a completed job how long they took, if they asked.
  void report_times() const;
  void clear();
};

}  // namespace plait::core
