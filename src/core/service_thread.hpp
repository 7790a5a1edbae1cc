#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace plait::core {

// A thread that runs tasks one at a time. It starts with its first task, also in a forked child.
class ServiceThread {
 public:
  using Clock = std::chrono::steady_clock;
  using Task = std::function<void()>;

  // Runs the user's callbacks, which may take any time.
  static ServiceThread& callbacks();
  // Keeps queues moving. Its tasks are brief.
  static ServiceThread& housekeeping();
  static ServiceThread& compiler();

  // Such tasks run in the order of their posting.
  void post(Task task);
  // Such a task is not started once the process is exiting.
  void post_at(Clock::time_point due, Task task);

  // For the running task: it uses nothing that exit tears down, so exit need not see it through.
  void let_exit_abandon_task();
  // Has exit wait for tasks before it runs any handler that has been registered so far.
  static void renew_exit_handler();

 private:
  explicit ServiceThread(const char* name) : name_(name) {}

  static void watch_process();
  static void watch_main_thread();
  static void before_fork();
  static void after_fork_in_parent();
  static void after_fork_in_child();
  static void before_exit();

  void serve();
  void run(Task task, std::unique_lock<std::mutex>& lock);
  void close();

  const char* name_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Clock::time_point, Task> tasks_;
  bool started_ = false;
  bool busy_ = false;
  bool abandonable_ = false;
  bool paused_ = false;
  bool closed_ = false;
};

// Has the callback thread run them, the latest first.
void post_destructor_callbacks(std::vector<ServiceThread::Task> callbacks) noexcept;

}  // namespace plait::core
