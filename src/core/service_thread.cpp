#include "core/service_thread.hpp"

#include <array>
#include <cstdlib>
#include <memory>
#include <thread>
#include <utility>

#include <pthread.h>
#include <unistd.h>

#include "base/log.hpp"

namespace plait::core {
namespace {

constexpr ServiceThread::Clock::time_point at_once = ServiceThread::Clock::time_point::min();

// Long enough for a typical compile to reach the disk cache, for the next process to use.
constexpr std::chrono::milliseconds exit_grace(200);

// Fork and exit wait for the tasks of these. They cannot wait for a user's callback.
std::array<ServiceThread*, 2> internal_threads() {
  return {&ServiceThread::housekeeping(), &ServiceThread::compiler()};
}

std::array<ServiceThread*, 3> all_threads() {
  return {&ServiceThread::housekeeping(), &ServiceThread::compiler(), &ServiceThread::callbacks()};
}

}  // namespace

ServiceThread& ServiceThread::callbacks() {
  static ServiceThread thread("plait-callbacks");
  return thread;
}

ServiceThread& ServiceThread::housekeeping() {
  static ServiceThread thread("plait-queues");
  return thread;
}

ServiceThread& ServiceThread::compiler() {
  static ServiceThread thread("plait-compiler");
  return thread;
}

void ServiceThread::post(Task task) {
  post_at(at_once, std::move(task));
}

void ServiceThread::post_at(Clock::time_point due, Task task) {
  watch_process();
  watch_main_thread();
  const std::scoped_lock lock(mutex_);
  if (!started_) {
    std::thread(&ServiceThread::serve, this).detach();
    started_ = true;
  }
  const auto place = tasks_.emplace(due, std::move(task));
  if (place == tasks_.begin()) changed_.notify_all();
}

void ServiceThread::let_exit_abandon_task() {
  const std::scoped_lock lock(mutex_);
  abandonable_ = true;
}

void ServiceThread::serve() {
  pthread_setname_np(pthread_self(), name_);
  std::unique_lock lock(mutex_);
  while (true) {
    if (tasks_.empty() || paused_ || (closed_ && tasks_.begin()->first != at_once)) {
      changed_.wait(lock);
    } else if (const Clock::time_point due = tasks_.begin()->first; due > Clock::now()) {
      changed_.wait_until(lock, due);
    } else {
      run(std::move(tasks_.extract(tasks_.begin()).mapped()), lock);
    }
  }
}

void ServiceThread::run(Task task, std::unique_lock<std::mutex>& lock) {
  busy_ = true;
  abandonable_ = false;
  lock.unlock();
  try {
    task();
  } catch (const std::exception& error) {
    log(LogLevel::Warning, "A task of the thread {} failed: {}", name_, error.what());
  }
  task = nullptr;  // What it holds may post as it goes away.
  lock.lock();
  busy_ = false;
  changed_.notify_all();
}

void ServiceThread::close() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(closed_, true)) changed_.wait_for(lock, exit_grace, [&] { return !busy_; });
  changed_.wait(lock, [&] { return !busy_ || abandonable_; });
}

// These are registered after the handlers of the devices and their drivers, so they run first.
void ServiceThread::watch_process() {
  static std::once_flag once;
  std::call_once(once, [] {
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    std::atexit(before_exit);
  });
}

// A driver's compiler may register exit handlers at any time, and the latest run first. Only the
// destructors of the exiting thread's own variables come before them all.
void ServiceThread::watch_main_thread() {
  struct Watcher {
    ~Watcher() {
      if (gettid() == getpid()) compiler().close();
    }
  };
  thread_local const Watcher watcher;
}

void ServiceThread::renew_exit_handler() {
  std::atexit(before_exit);
}

void ServiceThread::before_exit() {
  for (ServiceThread* thread : internal_threads()) thread->close();
}

// The child must not inherit a lock that one of these threads holds.
void ServiceThread::before_fork() {
  for (ServiceThread* thread : internal_threads()) {
    std::unique_lock lock(thread->mutex_);
    thread->paused_ = true;
    thread->changed_.wait(lock, [&] { return !thread->busy_; });
  }
  for (ServiceThread* thread : all_threads()) thread->mutex_.lock();
}

void ServiceThread::after_fork_in_parent() {
  for (ServiceThread* thread : all_threads()) {
    thread->paused_ = false;
    thread->changed_.notify_all();
    thread->mutex_.unlock();
  }
}

void ServiceThread::after_fork_in_child() {
  for (ServiceThread* thread : all_threads()) {
    thread->paused_ = thread->started_ = thread->busy_ = false;
    std::construct_at(&thread->changed_);  // It still counts the parent's thread as a waiter.
    thread->mutex_.unlock();
  }
}

void post_destructor_callbacks(std::vector<ServiceThread::Task> callbacks) noexcept {
  try {
    for (; !callbacks.empty(); callbacks.pop_back()) {
      ServiceThread::callbacks().post(std::move(callbacks.back()));
    }
  } catch (const std::exception& error) {
    write_log(error.what());
  }
}

}  // namespace plait::core
