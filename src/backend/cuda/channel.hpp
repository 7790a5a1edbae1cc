#pragma once

#include <deque>

#include "backend/common/counter.hpp"
#include "backend/cuda/gpu.hpp"
#include "backend/cuda/step.hpp"

namespace plait::backend::cuda {

// How much host work a caller is willing to do.
enum class Effort { Brief, Full };

// One of the driver's streams, and what has been issued to it. Nothing here waits.
//
// The GPU reports its progress in a word of pinned memory. A kernel writes the tick before its own
// as it starts, so a chain of kernels needs no further command. A separate write, a marker, goes
// before other long steps, and after the last step when someone asks for it.
class Channel {
 public:
  Channel(Gpu& gpu, Counter& counter);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // For one thread at a time. Steps are issued in the order of their ticks, each after the tick
  // that `prerequisite` names has completed. A Wait is for `event` or, without one, already over.
  Tick prerequisite(const Step& step) const;
  void issue(const Step& step, EventHandle* event = nullptr);

  // Also for one thread at a time. Advances or fails the counter, and returns whether it finished
  // a download.
  bool retire(Effort effort);

  // Makes sure that `tick`, if it has been issued, will be reported.
  void request(Tick tick) noexcept;
  // An event for `tick`, if that is the last issued and the host has no part in completing it.
  Owned<EventHandle> event_for(Tick tick);

  Tick issued() const { return issued_; }
  Tick last_download() const { return last_download_; }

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
  void send(const Scope& cuda, const Step& step, const Command& command, EventHandle* event);
  Beacon report_before(const Scope& cuda, const Step& step);
  void mark(const Scope& cuda);
  const std::shared_ptr<const Anchor>& anchor(const Scope& cuda);
  bool retire_up_to(Tick reached, Effort effort);
  void ask_driver();

  Gpu& gpu_;
  Counter& counter_;
  const std::unique_ptr<Memory> progress_;
  const Owned<StreamHandle> stream_;

  mutable std::mutex mutex_;
  std::atomic<Tick> issued_ = 0;
  std::atomic<Tick> reported_ = 0;  // The last tick that the GPU has been told to report.
  std::atomic<Tick> last_download_ = 0;
  Tick last_host_write_ = 0;
  std::deque<Staging> staged_;
  uint64_t staged_bytes_ = 0;
  std::shared_ptr<const Anchor> anchor_;

  Tick reached_ = 0;
  Clock::time_point next_query_;
};

}  // namespace plait::backend::cuda
