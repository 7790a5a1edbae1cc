#pragma once

#include <list>

#include "core/job.hpp"
#include "core/kernel.hpp"

namespace plait::core {

class ServiceThread;

struct QueueOptions {
  bool profiles = false;
  // A command that is held does not hold up later ones, unless it is a barrier.
  bool out_of_order = false;
  uint32_t driver_queue = 0;   // As Device::make_stream_on takes it.
  std::optional<Units> units;  // If it is to use only some of the device.
};

// How one command is to be enqueued.
struct Order {
  std::span<Event* const> after;  // Of any queue or device.
  bool blocking = false;          // Wait for the command, and throw if it fails.
  bool wants_event = false;       // Otherwise the call returns null.
};

// One side of a copy: a buffer or, if that is null, host memory, which is read or written when the
// copy runs.
struct Region {
  std::shared_ptr<Buffer> buffer;
  std::byte* host = nullptr;
  uint64_t offset = 0;
  uint64_t row_pitch = 0;  // The pitches matter only where there are several rows or slices.
  uint64_t slice_pitch = 0;
  bool is_by_address = false;  // It must be the copy of the buffer that pointers point into.
};

// The bytes from the first to the last that a copy of `extent` touches.
Range bounds(const Region& region, const Size3& extent);

enum class Destination { Device, Host };

// Runs commands on one stream of one device. Any thread may call it. The caller has checked that
// ranges lie within their buffers and that grids suit their kernels.
//
// A command goes to the stream at once, unless it waits for an event that is still held: then it is
// held too. If such an event fails, so do the command and those that were already behind it. Work
// goes on, and what it used is given up, whether or not anyone waits or keeps the queue.
class Queue : public std::enable_shared_from_this<Queue> {
  struct Private {};

 public:
  static std::shared_ptr<Queue> create(Device& device, const QueueOptions& options = {});
  Queue(Private, Device& device, const QueueOptions& options);

  Device& device() const { return channel_.device(); }
  const QueueOptions& options() const { return options_; }

  // The arguments are taken as they are now.
  std::shared_ptr<Event> launch(const Kernel& kernel, const Grid& grid, const Order& order = {});
  // `extent` is the bytes in a row, the rows and the slices.
  std::shared_ptr<Event> copy(const Region& from, const Region& to, const Size3& extent,
                              const Order& order = {});
  std::shared_ptr<Event> fill(const std::shared_ptr<Buffer>& buffer, const Range& range,
                              ByteView pattern, const Order& order = {});

  // Where the host finds the buffer's first byte while it is mapped.
  std::byte* map_address(const Buffer& buffer, uint64_t bytes_needed = UINT64_MAX);
  std::shared_ptr<Event> map(const std::shared_ptr<Buffer>& buffer, const Range& range,
                             Access access, const Order& order = {});
  // Takes what `map` took.
  std::shared_ptr<Event> unmap(const std::shared_ptr<Buffer>& buffer, const Range& range,
                               Access access, const Order& order = {});
  // With Overwrite, the contents are given up.
  std::shared_ptr<Event> migrate(std::span<const std::shared_ptr<Buffer>> buffers,
                                 Destination destination, Access access, const Order& order = {});

  // Does nothing, after the events of `order`.
  std::shared_ptr<Event> skip(const Order& order);
  // These complete after the events of `order` or, with none, after all earlier commands.
  std::shared_ptr<Event> marker(const Order& order = {});
  std::shared_ptr<Event> barrier(const Order& order = {});

  // Starts at once what the device would have held back for some microseconds.
  void flush() { channel_.stream()->flush(); }
  // Waits for all earlier commands. Throws if the device failed.
  void finish();
  // The same, but not for held commands that cannot touch `storage`.
  void finish_with(const Storage& storage);
  // For a device that is about to be destroyed, which the queue may outlive by a moment: waits for
  // all commands and lets go of all that the device has made. No other call may follow.
  void close() noexcept;

 private:
  friend class Batch;
  friend class Event;
  friend class Graph;

  // Jobs move between lists without allocating. A new one is alone in its list.
  using Jobs = std::list<Job>;
  enum class Readiness { Ready, Blocked, Doomed };

  Jobs new_job();
  const Storage::Replica& use(Job& job, const std::shared_ptr<Buffer>& buffer, const Range& range,
                              Access access, bool is_by_address = false);
  void use_on_host(Job& job, const std::shared_ptr<Buffer>& buffer, const Range& range,
                   Access access);
  Place place(Job& job, const Region& region, const Size3& extent, Access access);
  void bind_buffer(Job& job, const Kernel& kernel, uint32_t index);
  void use_reachable(Job& job, const Kernel& kernel);
  void bind_arguments(Job& job, const Kernel& kernel);
  void describe_launch(Job& job, const Kernel& kernel, const Grid& grid);
  void describe_copy(Job& job, const Region& from, const Region& to, const Size3& extent);
  void describe_fill(Job& job, const std::shared_ptr<Buffer>& buffer, const Range& range,
                     ByteView lasting_pattern);
  const Printer& printer();
  std::shared_ptr<Event> enqueue(Jobs jobs, const Order& order);

  // These need the lock.
  Readiness readiness(Job& job);
  bool pauses_for_better_code(const Job& job);
  void start(Jobs& from, Jobs::iterator job, QueueList& resumable);
  void start_held(Jobs::iterator first, QueueList& resumable);
  bool start_or_fail(Jobs::iterator job, Readiness state, QueueList& resumable);
  void retire_front(const Error* failure);
  void retire_finished(bool is_awaited = false);
  void keep_tended();

  // These take it.
  static void resume(QueueList queues);
  static void reclaim_memory();
  void wait(Tick tick);
  std::optional<Error> await(Tick tick);
  void poll();
  bool is_running(const Event& event);
  bool work_off_pause();
  void visit(bool is_abandoned);

  bool is_settled_within(Tick tick, std::chrono::nanoseconds timeout);
  void poll_after(Tick tick);
  void after(Tick tick, ServiceThread& thread, void (*task)(const std::shared_ptr<Queue>&));
  void schedule_visit();

  const QueueOptions options_;
  TimerPool timers_;
  std::optional<Printer> printer_;

  std::mutex mutex_;
  Jobs held_;
  Jobs running_;  // By rising tick.
  Jobs spare_;
  Tick paused_until_ = 0;  // Not zero while a launch is held for better code.
  Tick resumes_at_ = 0;
  bool is_barred_ = false;  // A held job holds all later ones.
  bool is_tended_ = false;
  unsigned idle_visits_ = 0;
  Channel channel_;  // Last, so that it waits for its work before anything else goes.
};

}  // namespace plait::core
