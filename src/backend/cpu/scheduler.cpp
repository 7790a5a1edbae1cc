#include "backend/cpu/scheduler.hpp"

#include <algorithm>

#include "backend/common/host_machine.hpp"
#include "base/log.hpp"

namespace plait::backend::cpu {
namespace {

using namespace std::chrono_literals;

// A sleep and a wake-up together cost about as much as a worker's patience.
constexpr auto worker_patience = 60us;
constexpr auto guest_patience = 200us;
constexpr auto host_grace = 500us;

constexpr Clock::time_point not_kept{};

}  // namespace

Scheduler::Scheduler(unsigned threads) : seats_(threads) {}

Scheduler::~Scheduler() {
  is_stopping_ = true;
  for (Seat& seat : seats_) {
    if (is_inherited()) std::ignore = seat.worker.release();  // There is no such thread to join.
    if (!seat.worker) continue;
    wake(seat);
    seat.worker->join();
  }
}

Job& Scheduler::lend_job(TaskSource& source) {
  refuse_if_inherited();
  const std::scoped_lock lock(mutex_);
  auto job = std::ranges::find_if(jobs_, [](const Job& job) { return job.source == nullptr; });
  if (job == jobs_.end()) {
    jobs_.emplace_front(threads()).next = first_job_;
    job = jobs_.begin();
    first_job_ = &*job;
  }
  job->source = &source;
  return *job;
}

void Scheduler::start() {
  if (has_started_) return;
  const std::scoped_lock lock(mutex_);
  if (has_started_) return;
  mark_ = ProcessMark();
  // The first seat comes last, since its worker is needed least.
  for (unsigned seat = threads(); seat-- > 0;) {
    try {
      ++running_;
      seats_[seat].worker = std::make_unique<std::thread>(&Scheduler::run_worker, this, seat);
    } catch (const std::exception& error) {
      --running_;
      if (seat + 1 == threads()) {
        fail(ErrorKind::OutOfResources, "Cannot start a thread to run kernels: {}.", error.what());
      }
      log(LogLevel::Warning, "Only {} of {} threads started: {}.", threads() - seat - 1, threads(),
          error.what());
      break;
    }
  }
  has_started_ = true;
}

void Scheduler::refuse_if_inherited() const {
  if (has_started_) mark_.refuse_if_inherited();
}

void Scheduler::keep_seat_for_host() {
  const Clock::time_point until = Clock::now() + host_grace;
  // Workers read this word, so it is written no more often than is useful.
  if (until - host_seat_kept_until_.load() > host_grace / 8) host_seat_kept_until_ = until;
}

void Scheduler::release_host_seat() {
  host_seat_kept_until_ = not_kept;
  recruit();
}

void Scheduler::help(Job& job, const Counter& counter, Tick tick) {
  const auto seat =
      std::ranges::find_if(seats_, [](Seat& seat) { return !seat.has_guest.exchange(true); });
  if (seat == seats_.end()) return;
  ++running_;
  {
    const KernelFloatMode mode;
    const auto is_done = [&] { return counter.is_settled(tick); };
    bool has_joined = false;
    while (spin_until(guest_patience,
                      [&] { return (has_joined = !is_done() && job.try_join()) || is_done(); }) &&
           has_joined) {
      work(job, seat - seats_.begin(), seat->guest_arena, is_done, [] { return true; });
    }
  }
  seat->guest_arena.release_if_large();
  keep_seat_for_host();
  seat->has_guest = false;
  --running_;
  recruit();
}

void Scheduler::run_worker(unsigned seat) {
  become_service_thread("plait-worker");
  // The thread that happened to start us may be tied to one core.
  if (const std::optional<cpu_set_t>& mask = HostMachine::get().affinity) {
    sched_setaffinity(0, sizeof *mask, &*mask);
  }
  const KernelFloatMode mode;
  Arena arena;
  const auto must_stop = [&] {
    notice_absent_host();
    return !worker_may_run(seat);
  };
  for (Job* previous = nullptr; !is_stopping_;) {
    Job* job = nullptr;
    spin_until(worker_patience,
               [&] { return !worker_may_run(seat) || (job = find_job(previous)) != nullptr; });
    if (job != nullptr) {
      work(*job, seat, arena, must_stop, [&] { return !has_unattended_job(); });
      previous = job;
    } else {
      arena.release_if_large();
      put_to_sleep(seats_[seat]);
    }
  }
}

// Starts after the previous job, so that each stream has its turn.
Job* Scheduler::find_job(Job* previous) {
  Job* const start = previous != nullptr ? previous->next : nullptr;
  for (Job* job = start; job != nullptr; job = job->next) {
    if (job->try_join()) return job;
  }
  for (Job* job = first_job_; job != start; job = job->next) {
    if (job->try_join()) return job;
  }
  return nullptr;
}

void Scheduler::put_to_sleep(Seat& seat) {
  --running_;
  seat.worker_sleeps = 1;
  // Whoever opened a job just now has counted on this worker. This may well wake it again.
  recruit();
  while (seat.worker_sleeps == 1 && !is_stopping_) sleep_while_equal(seat.worker_sleeps, 1);
}

// Runs the job, which the caller has joined, and goes on to the stream's next task for as long as
// the caller is the last to finish.
template <typename Stop, typename Stay>
void Scheduler::work(Job& job, unsigned seat, Arena& arena, Stop must_stop, Stay may_stay) {
  for (bool stays = true; stays;) {
    recruit(2);
    bool all_taken = false;
    for (unsigned victim = 0; !all_taken && !must_stop();) {
      const std::optional<Job::Chunk> chunk = job.take(seat, victim);
      if (chunk && chunk->wants_help) recruit(2);
      if (chunk) job.run(*chunk, arena);
      all_taken = !chunk;
    }
    if (!job.leave(all_taken)) return;
    const Task* next = job.source.load()->finish_task(job.error());
    if (next == nullptr) return;
    stays = !must_stop() && may_stay();
    job.open(*next, stays);
  }
}

void Scheduler::recruit(unsigned most) {
  const unsigned running = std::max(running_.load(), 0);  // A wake-up is counted a little late.
  if (running >= threads()) return;
  unsigned wanted = 0;
  unsigned busy_jobs = 0;
  for (const Job* job = first_job_; job != nullptr; job = job->next) {
    const Job::Gate gate = job->gate();
    wanted += std::max(gate.members, gate.width);
    busy_jobs += gate.members != 0 || gate.width != 0 ? 1 : 0;
  }
  const unsigned missing = std::min(std::min(wanted, threads()) - std::min(wanted, running), most);
  unsigned woken = 0;
  // The first seat comes last: it may be free only because the host is slow to return.
  for (unsigned i = 1; i <= threads() && woken < missing; ++i) {
    const unsigned seat = i % threads();
    // No job may be left to a host that might never wait for it.
    if (seat == 0 && busy_jobs > running + woken) host_seat_kept_until_ = not_kept;
    if (worker_may_run(seat) && wake(seats_[seat])) ++woken;
  }
}

bool Scheduler::wake(Seat& seat) {
  if (seat.worker_sleeps == 0 || seat.worker_sleeps.exchange(0) == 0) return false;
  ++running_;
  wake_sleepers(seat.worker_sleeps);
  return true;
}

bool Scheduler::worker_may_run(unsigned seat) const {
  if (seats_[seat].has_guest) return false;
  return seat != 0 || threads() == 1 || host_seat_kept_until_.load() == not_kept;
}

bool Scheduler::has_unattended_job() const {
  for (const Job* job = first_job_; job != nullptr; job = job->next) {
    if (const Job::Gate gate = job->gate(); gate.members == 0 && gate.width != 0) return true;
  }
  return false;
}

void Scheduler::notice_absent_host() {
  if (seats_[0].has_guest) return;
  const Clock::time_point until = host_seat_kept_until_;
  if (until != not_kept && Clock::now() > until) release_host_seat();
}

}  // namespace plait::backend::cpu
