#pragma once

#include <unordered_set>

#include "backend/cuda/burst.hpp"
#include "backend/cuda/graph_cache.hpp"

namespace plait::backend::cuda {

// Starts the kernels of one stream, and reports how far the stream has come. Its owner serializes
// all calls but those marked.
//
// A kernel writes the tick before its own to a beacon as it starts, so a chain of kernels needs no
// further command. Launches that come in a burst are held for some microseconds, and run as a graph
// that ends in a report. Otherwise the last tick takes a separate write, a marker.
class Launcher {
 public:
  // It keeps `reported` at the last tick that the GPU has been told to report.
  Launcher(Gpu& gpu, std::atomic<Tick>& reported);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  StreamHandle* stream() const { return stream_.get(); }

  // A kernel that is timed starts at once.
  void launch(const Scope& cuda, const Step& step, const Command& command, Tick tick,
              bool is_timed);
  // For a tick that `start` gives to the driver in another way.
  void run_other(const Scope& cuda, const Step& step, Tick tick,
                 const std::function<void()>& start);

  // Starts what is held.
  void flush(const Scope& cuda);
  // Likewise, and has `tick`, the last, reported.
  void report(const Scope& cuda, Tick tick);
  // Starts nothing more, not even what is held.
  void stop(const Error& reason) { failure_ = reason; }
  Tick progress();

  // These two are for any thread.
  bool holds_launches() const { return held_since_.load() != Clock::time_point(); }
  bool is_overdue() const;

  // All ticks up to this one are with the driver.
  Tick started() const { return started_; }
  // Why no later one will be.
  const std::optional<Error>& failure() const { return failure_; }

 private:
  void hold(Tick tick, Clock::time_point now);
  void release(const Scope& cuda) noexcept;
  bool release_as_graph(const Scope& cuda);
  void start_one_by_one(const Scope& cuda, std::span<KernelLaunch> launches);
  void mark(const Scope& cuda, Tick tick);

  Gpu& gpu_;
  const LoadedKernel& helper_;
  const Owned<StreamHandle> stream_;
  const std::unique_ptr<Memory> pinned_;
  const Beacon beacon_;
  GraphCache graphs_;
  Burst burst_;
  std::unordered_set<uint64_t> accepted_shapes_;
  LaunchList next_;
  LaunchList held_;
  Tick last_held_ = 0;
  std::atomic<Clock::time_point> held_since_{};
  Tick started_ = 0;
  std::atomic<Tick>& reported_;
  bool needs_fence_ = false;  // The host may have been written since the last report.
  std::optional<Error> failure_;
};

}  // namespace plait::backend::cuda
