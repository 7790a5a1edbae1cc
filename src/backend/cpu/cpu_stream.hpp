#pragma once

#include <list>

#include "backend/cpu/scheduler.hpp"

namespace plait::backend::cpu {

// A queue of tasks, of which the first is the scheduler's job. Whichever thread finishes a task
// starts the next, so a stream has no thread of its own.
class CpuStream final : public Stream, private TaskSource {
 public:
  explicit CpuStream(Scheduler& scheduler);
  ~CpuStream() override;

  Tick submit(const Command& command) override;
  Tick replay(const Recording& recording) override;
  bool wait(Tick tick, std::chrono::nanoseconds timeout) override;
  void notify(Tick tick, std::function<void(const Error*)> done) override;

 private:
  // One tick.
  struct Entry {
    Task own;
    std::span<const Task> tasks;  // Those that have not finished: `own`, or a recording's.
  };
  using Entries = std::list<Entry>;

  Entries take_spare();
  Tick enqueue(Entries& entry);
  void run_here(std::span<const Task> tasks);
  const Task* finish_task(const Error* error) override;
  const Task* finish_tasks(size_t count, const Error* error);
  bool hold_back(const Task& task);
  void hand_to_workers(const Task& task);
  void settle(Tick tick, std::chrono::nanoseconds timeout);

  Scheduler& scheduler_;
  Job& job_;
  Arena arena_;  // For tasks that run inside submit.

  alignas(2 * cache_line_bytes) SpinLock lock_;
  Entries queue_;
  Entries spare_;
  Tick submitted_ = 0;
  Visitors visitors_;

  alignas(2 * cache_line_bytes) Counter counter_;
};

}  // namespace plait::backend::cpu
