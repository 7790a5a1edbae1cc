#include "backend/cpu/cpu_stream.hpp"

namespace plait::backend::cpu {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_spare_entries = 16384;
constexpr std::chrono::nanoseconds timed_wait_patience = 20us;

bool is_settled(const Wait& wait) try {
  return wait.stream->wait(wait.tick, {});
} catch (const Error&) {
  return true;
}

bool can_run_at_once(std::span<const Task> tasks) {
  uint64_t budget = Task::tiny_cost;
  for (const Task& task : tasks) {
    if (task.cost() > budget) return false;
    budget -= task.cost();
  }
  const Wait* dependency = tasks.front().dependency();
  return dependency == nullptr || is_settled(*dependency);
}

}  // namespace

CpuStream::CpuStream(Scheduler& scheduler)
    : scheduler_(scheduler), job_(scheduler.lend_job(*this)) {}

CpuStream::~CpuStream() {
  if (scheduler_.is_inherited()) return;
  settle(submitted_, forever);
  visitors_.wait_until_gone();
  job_.source = nullptr;
}

Tick CpuStream::submit(const Command& command) {
  Entries entry = take_spare();
  entry.front().own.assign(command, scheduler_.threads());
  entry.front().tasks = {&entry.front().own, 1};
  return enqueue(entry);
}

Tick CpuStream::replay(const Recording& recording) {
  Entries entry = take_spare();
  entry.front().tasks = static_cast<const CpuRecording&>(recording).tasks();
  return enqueue(entry);
}

bool CpuStream::wait(Tick tick, std::chrono::nanoseconds timeout) {
  if (counter_.poll(tick)) return true;
  scheduler_.refuse_if_inherited();
  if (timeout > 0ns) settle(tick, timeout);
  return counter_.poll(tick);
}

void CpuStream::notify(Tick tick, std::function<void(const Error*)> done) {
  scheduler_.refuse_if_inherited();
  const std::scoped_lock visit(visitors_);
  counter_.notify(tick, std::move(done));
}

CpuStream::Entries CpuStream::take_spare() {
  scheduler_.refuse_if_inherited();
  Entries entry;
  {
    const std::scoped_lock lock(lock_);
    if (!spare_.empty()) entry.splice(entry.end(), spare_, spare_.begin());
  }
  if (entry.empty()) entry.emplace_back();
  return entry;
}

Tick CpuStream::enqueue(Entries& entry) {
  const std::span<const Task> tasks = entry.front().tasks;
  const bool is_brief = can_run_at_once(tasks);
  if (!is_brief) scheduler_.start();

  std::unique_lock lock(lock_);
  const Tick tick = ++submitted_;
  if (counter_.has_failed()) return tick;
  const bool was_idle = queue_.empty();
  queue_.splice(queue_.end(), entry);
  lock.unlock();

  if (was_idle && is_brief) {
    run_here(tasks);
    return tick;
  }
  scheduler_.keep_seat_for_host();
  if (was_idle && !hold_back(tasks.front())) hand_to_workers(tasks.front());
  return tick;
}

void CpuStream::run_here(std::span<const Task> tasks) {
  std::optional<Error> error;
  try {
    const KernelFloatMode mode;
    for (const Task& task : tasks) task.run(0, task.pieces(), arena_);
  } catch (const std::exception&) {
    error = current_error();
  }
  arena_.release_if_large();
  // Another thread may have submitted meanwhile.
  if (const Task* next = finish_tasks(tasks.size(), error ? &*error : nullptr)) {
    hand_to_workers(*next);
  }
}

const Task* CpuStream::finish_task(const Error* error) {
  return finish_tasks(1, error);
}

// Returns the task to run next, if there is one and it can start.
const Task* CpuStream::finish_tasks(size_t count, const Error* error) {
  std::unique_lock lock(lock_);
  std::span<const Task>& tasks = queue_.front().tasks;
  tasks = tasks.subspan(count);
  if (error == nullptr && !tasks.empty()) return &tasks.front();

  const std::scoped_lock visit(visitors_);
  if (error != nullptr) {
    counter_.fail(*error);
    queue_.clear();
  } else {
    spare_.splice(spare_.begin(), queue_, queue_.begin());
    if (spare_.size() > most_spare_entries) spare_.pop_back();
    counter_.advance(submitted_ - queue_.size());
  }
  const Task* next = queue_.empty() ? nullptr : &queue_.front().tasks.front();
  if (next == nullptr) job_.vacate();
  lock.unlock();

  counter_.announce();
  if (next != nullptr && hold_back(*next)) next = nullptr;
  return next;
}

// If the task must wait for another stream, leaves it to that stream to start it.
bool CpuStream::hold_back(const Task& task) {
  const Wait* dependency = task.dependency();
  if (dependency == nullptr || is_settled(*dependency)) return false;
  job_.vacate();
  dependency->stream->notify(dependency->tick, [this, &task](const Error*) {
    const std::scoped_lock visit(visitors_);
    hand_to_workers(task);
  });
  return true;
}

void CpuStream::hand_to_workers(const Task& task) {
  try {
    scheduler_.start();
  } catch (const Error& error) {
    finish_task(&error);
    return;
  }
  job_.open(task, false);
  scheduler_.recruit();
}

void CpuStream::settle(Tick tick, std::chrono::nanoseconds timeout) {
  const auto is_done = [&] { return counter_.is_settled(tick); };
  if (is_done()) return;
  if (timeout == forever) {
    scheduler_.help(job_, counter_, tick);
  } else {
    spin_until(std::min(timeout, timed_wait_patience), is_done);
  }
  if (is_done()) return;
  scheduler_.release_host_seat();
  counter_.sleep(tick, deadline_after(timeout));
}

}  // namespace plait::backend::cpu
