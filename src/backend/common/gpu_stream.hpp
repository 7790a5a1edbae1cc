#pragma once

#include <deque>

#include "backend/common/attendant.hpp"
#include "backend/common/channel.hpp"

namespace plait::backend {

// A step goes to the driver inside submit if it can. One that must first wait for something, or
// that takes the host long, goes to the backlog, as do all after it. The backlog is issued by a
// thread that waits for the stream, or else by the attendant.
class GpuStream final : public Stream {
 public:
  explicit GpuStream(std::unique_ptr<Channel> channel);
  ~GpuStream() override;

  Tick submit(const Command& command) override;
  Tick replay(const Recording& recording) override;
  void flush() override;
  bool peek(Tick tick) override;
  bool wait(Tick tick, std::chrono::nanoseconds timeout) override;
  void notify(Tick tick, std::function<void(const Error*)> done) override;

 private:
  struct Deferred {
    SavedStep saved;
    std::optional<Error> error;  // It failed, and the counter will once it gets here.
  };

  void add(const Step& step, bool may_throw);
  bool try_issue(const Step& step);
  bool try_issue_wait(const Step& step);
  void await(Tick tick);
  void watch_held_steps();

  bool pump(Tick wanted, Effort effort);
  bool issue_from_backlog();
  void settle(Tick tick, std::chrono::nanoseconds timeout);
  Attendant::Outlook attend();

  const std::unique_ptr<Channel> channel_;
  Accelerator& gpu_;
  Counter& counter_;

  SpinLock submit_mutex_;
  std::atomic<Tick> submitted_ = 0;
  std::atomic<Tick> flushed_ = 0;
  std::deque<Deferred> backlog_;  // A step leaves it only after it has been issued.

  SpinLock pump_lock_;             // Nobody waits for it: the holder does the work of all.
  std::atomic<Tick> awaited_ = 0;  // The attendant stays on until this has settled.
  Visitors visitors_;
  Attendant attendant_;
};

}  // namespace plait::backend
