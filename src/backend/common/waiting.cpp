#include "backend/common/waiting.hpp"

#include <csignal>
#include <thread>

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.hpp"

namespace plait::backend {
namespace {

using namespace std::chrono_literals;

std::atomic<uint32_t> forks_so_far = 0;

}  // namespace

Clock::time_point deadline_after(std::chrono::nanoseconds timeout) {
  const Clock::time_point now = Clock::now();
  return timeout < Clock::time_point::max() - now ? now + timeout : Clock::time_point::max();
}

void sleep_while_equal(const std::atomic<uint32_t>& word, uint32_t value,
                       Clock::time_point deadline) {
  const std::chrono::nanoseconds time = deadline.time_since_epoch();
  const timespec limit{.tv_sec = time / 1s, .tv_nsec = (time % 1s).count()};
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, value,
          deadline == Clock::time_point::max() ? nullptr : &limit, nullptr, FUTEX_BITSET_MATCH_ANY);
}

void wake_sleepers(const std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

void SpinLock::wait_until_free() const {
  // A holder that takes this long has lost its core. Sleeping helps it whatever its priority.
  while (!spin_until(20us, [&] { return !held_.load(std::memory_order_relaxed); })) {
    std::this_thread::sleep_for(1us);
  }
}

void Visitors::wait_until_gone() const {
  while (!spin_until(20us, [&] { return count_ == 0; })) std::this_thread::sleep_for(10us);
}

void become_service_thread(const char* name) {
  pthread_setname_np(pthread_self(), name);
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPROF}) {
    sigdelset(&blocked, own);
  }
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
}

ProcessMark::ProcessMark() {
  [[maybe_unused]] static const int counting =
      pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });
  forks_ = forks_so_far;
}

bool ProcessMark::is_inherited() const {
  return forks_ != forks_so_far.load(std::memory_order_relaxed);
}

void ProcessMark::refuse_if_inherited() const {
  if (!is_inherited()) return;
  fail(ErrorKind::DeviceLost,
       "The device was in use before this process was forked, and its threads stayed with the "
       "parent. Fork before using it, or start a new program.");
}

}  // namespace plait::backend
