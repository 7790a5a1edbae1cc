#pragma once

#include "core/queue.hpp"

namespace plait::core {

// Commands that are recorded once and run on one queue any number of times. They keep their
// arguments as they were when recorded, and their buffers alive. One thread uses it at a time.
//
// The first runs enqueue the commands one by one. That is all that most graphs ever do, and it lets
// the variant policy time the launches. Later runs replay what the device has prepared, which is
// prepared anew when a launch gets better code.
class Graph {
 public:
  static constexpr unsigned runs_before_preparing = 2;

  explicit Graph(std::shared_ptr<Queue> queue) : queue_(std::move(queue)) {}

  // These take what those of Queue take.
  void launch(const Kernel& kernel, const Grid& grid);
  void copy(const Region& from, const Region& to, const Size3& extent);
  void fill(const std::shared_ptr<Buffer>& buffer, const Range& range, ByteView pattern);
  void write_timestamp(std::shared_ptr<Timestamp> timestamp);
  void run_native(std::shared_ptr<const NativeCommands> commands);

  // Gives up the launch or copy just recorded to a caller that makes it a part of later native
  // commands. The graph still brings its buffers into place, and keeps what it points to.
  std::optional<Command> hand_over_last();

  size_t size() const { return steps_.size(); }
  // Drops the commands after the first `size`.
  void truncate(size_t size);

  // The order applies to the commands as a whole.
  std::shared_ptr<Event> run(const Order& order = {});

 private:
  struct Prepared;
  using Clock = std::chrono::steady_clock;

  void append(Job step);
  void start_over();
  std::shared_ptr<Event> run_unprepared(const Order& order);
  std::shared_ptr<Event> run_steps(const Order& order);
  std::shared_ptr<Event> run_as_batch(const Order& order);
  bool choose_code();
  std::shared_ptr<const Prepared> prepare() const;

  std::shared_ptr<Queue> queue_;
  std::vector<Job> steps_;
  unsigned runs_ = 0;
  bool can_prepare_ = true;
  std::vector<Variants::Choice> chosen_;  // For each step.
  bool is_contested_ = false;             // A launch is to be timed, which a replay cannot do.
  Clock::time_point next_choice_;
  std::shared_ptr<const Prepared> prepared_;
};

}  // namespace plait::core
