#pragma once

#include <deque>

#include "backend/common/accelerator.hpp"
#include "backend/common/attendant.hpp"
#include "backend/common/counter.hpp"

namespace plait::backend {

// How much host work a caller is willing to do.
enum class Effort { Brief, Full };

// One in-order way to a GPU's driver, and what has been issued to it. Only `pause` waits.
class Channel : public Interface {
 public:
  explicit Channel(Accelerator& gpu) : gpu_(gpu) {}

  Accelerator& gpu() const { return gpu_; }
  Counter& counter() { return counter_; }

  // For one thread at a time. Steps are issued in the order of their ticks, each after the tick
  // that `prerequisite` names has completed. A Wait is already over, unless `follow` has just said
  // that the GPU can wait by itself.
  Tick prerequisite(const Step& step) const;
  virtual bool follow(Channel& /*other*/, Tick /*tick*/) { return false; }
  void issue(const Step& step);

  // Also for one thread at a time. Advances or fails the counter, and returns whether it finished
  // a download.
  bool retire(Effort effort);

  // Makes sure that `tick`, if it has been issued, will run and be reported.
  void request(Tick tick) noexcept;
  // Whether steps stay on the host, to go to the driver together, until they are requested.
  virtual bool holds_steps() const = 0;
  virtual void release_held_steps() noexcept { request(issued_); }
  // Likewise, unless more are likely to follow at once.
  virtual void release_overdue_steps() noexcept { release_held_steps(); }
  // Passes a little time for a thread that waits.
  virtual void pause(const Backoff& backoff, Clock::time_point deadline);

  Tick issued() const { return issued_; }
  Tick last_download() const { return last_download_; }

 protected:
  // These two are called with the lock. `command` is the step's, with staging put in.
  virtual void send(const Step& step, const Command& command) = 0;
  virtual void report() = 0;  // Brings `reported_` up to `issued_`.
  // Passes what the GPU has finished to `retire_up_to`. Throws if the GPU has failed.
  virtual bool collect(Effort effort) = 0;
  bool retire_up_to(Tick reached, Effort effort);

  Counter counter_;
  mutable SpinLock mutex_;
  std::atomic<Tick> issued_ = 0;
  std::atomic<Tick> reported_ = 0;  // The last tick that the GPU has been told to report.
  std::atomic<Tick> last_download_ = 0;
  Tick last_host_write_ = 0;

 private:
  // A pinned buffer that a step uses.
  struct Staging {
    Tick tick = 0;
    std::unique_ptr<Memory> memory;
    std::optional<Copy> delivery;  // To the caller's memory, once the GPU has written it.
    bool is_brief = false;
  };

  void run_on_host(const Step& step);
  Staging stage(const Step& step, Copy& on_device);

  Accelerator& gpu_;
  std::deque<Staging> staged_;
  uint64_t staged_bytes_ = 0;
  Tick reached_ = 0;
};

}  // namespace plait::backend
