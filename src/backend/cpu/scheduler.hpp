#pragma once

#include <forward_list>
#include <mutex>
#include <thread>

#include "backend/common/counter.hpp"
#include "backend/cpu/job.hpp"

namespace plait::backend::cpu {

// The threads that run the jobs of all streams of a device.
//
// There is a seat for each core and a worker for each seat. A thread that waits for a stream takes
// a seat as a guest, and that seat's worker stands back. The first seat is also kept free for a
// while after each submit, since the submitting thread is running and will probably wait soon.
class Scheduler {
 public:
  explicit Scheduler(unsigned threads);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  unsigned threads() const { return seats_.size(); }

  // Jobs last as long as the scheduler, so that threads can look at them without a lock. A source
  // gives its job back by clearing Job::source.
  Job& lend_job(TaskSource& source);

  // Starts the workers if they have not started. Throws OutOfResources if none can be.
  void start();
  // Whether they started in a parent process.
  bool is_inherited() const { return has_started_ && mark_.is_inherited(); }
  void refuse_if_inherited() const;

  // A thread of the program has just shown that it is running, or is about to sleep.
  void keep_seat_for_host();
  void release_host_seat();

  // Wakes a worker if the open jobs need one. Workers wake further workers.
  void recruit() { recruit(1); }

  // Works on `job` until `tick` has settled or there has been nothing to do for a while.
  void help(Job& job, const Counter& counter, Tick tick);

 private:
  struct alignas(2 * cache_line_bytes) Seat {
    std::atomic<uint32_t> worker_sleeps = 0;
    std::atomic<bool> has_guest = false;
    Arena guest_arena;
    std::unique_ptr<std::thread> worker;
  };

  void run_worker(unsigned seat);
  Job* find_job(Job* previous);
  void put_to_sleep(Seat& seat);

  template <typename Stop, typename Stay>
  void work(Job& job, unsigned seat, Arena& arena, Stop must_stop, Stay may_stay);

  void recruit(unsigned most);
  bool wake(Seat& seat);
  bool worker_may_run(unsigned seat) const;
  bool has_unattended_job() const;
  void notice_absent_host();

  std::vector<Seat> seats_;
  std::atomic<Job*> first_job_ = nullptr;
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> is_stopping_ = false;
  ProcessMark mark_;

  alignas(2 * cache_line_bytes) std::atomic<int> running_ = 0;  // Guests and workers awake.
  alignas(2 * cache_line_bytes) std::atomic<Clock::time_point> host_seat_kept_until_{};

  alignas(2 * cache_line_bytes) std::mutex mutex_;
  std::forward_list<Job> jobs_;
};

}  // namespace plait::backend::cpu
