#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "backend/cpu/task.hpp"

namespace plait::backend::cpu {

// Where a job's tasks come from.
class TaskSource {
 public:
  // Called by the last thread to leave a task. Returns the next task, or null after calling
  // Job::vacate.
  virtual const Task* finish_task(const Error* error) = 0;

 protected:
  ~TaskSource() = default;
};

// The task that one stream is running, shared among the threads that have joined it.
//
// The pieces are dealt out as one contiguous range for each seat, so that a thread meets the same
// data in one launch after another. A thread works from the front of its own range, then from the
// back of the others. A launch that is expected to be brief begins with one thread, and is dealt
// out only if it turns out not to be.
class Job {
 public:
  // The state that threads agree on, changed as one word.
  struct alignas(4) Gate {
    uint16_t members;  // Threads inside.
    uint16_t width;    // Threads that may be inside. Zero once every piece has been taken.

    bool has_room() const { return members < width; }
  };

  struct Chunk {
    uint64_t first;
    uint64_t end;
    bool wants_help = false;  // The gate has just become wider.
  };

  explicit Job(unsigned threads) : ranges_(threads) {}

  // For the only member, or for anyone while the job is vacant.
  void open(const Task& task, bool stay_inside);
  void vacate() { gate_ = Gate{}; }

  Gate gate() const { return gate_; }
  bool try_join();

  // The rest is for members.
  const Task& task() const { return *task_; }
  // `victim` is the range to look in first; it moves on as ranges run dry.
  std::optional<Chunk> take(unsigned seat, unsigned& victim);
  void run(const Chunk& chunk, Arena& arena) noexcept;
  // True if the task is complete and the caller is still inside, alone, to see to the next.
  bool leave(bool all_taken);
  const Error* error() const { return error_ ? &*error_ : nullptr; }

  std::atomic<TaskSource*> source = nullptr;  // Null while no stream uses this job.
  Job* next = nullptr;                        // In the scheduler's list.

 private:
  struct alignas(8) Units {
    uint32_t first;
    uint32_t end;
  };
  struct alignas(2 * cache_line_bytes) Range {
    std::atomic<Units> units;
  };

  void deal(bool stay_inside);
  std::optional<Chunk> take_alone(unsigned seat);

  alignas(2 * cache_line_bytes) std::atomic<Gate> gate_{Gate{0, 0}};
  const Task* task_ = nullptr;
  unsigned width_ = 1;
  bool began_alone_ = false;
  bool is_alone_ = false;
  uint64_t pieces_taken_alone_ = 0;
  Clock::time_point start_;
  uint32_t units_ = 1;
  uint32_t largest_chunk_ = 1;
  std::vector<Range> ranges_;
  std::atomic<bool> has_failed_ = false;
  std::optional<Error> error_;
};

}  // namespace plait::backend::cpu
