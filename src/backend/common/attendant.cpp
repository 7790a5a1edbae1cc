#include "backend/common/attendant.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace plait::backend {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds longest_pause = 1ms;
constexpr int time_waited_per_pause = 32;
constexpr auto attendant_patience = 200us;
constexpr auto napping_time = 50ms;

}  // namespace

std::chrono::nanoseconds Backoff::pause() const {
  const std::chrono::nanoseconds time = waited();
  return time < patience_ ? 0ns : std::min(time / time_waited_per_pause, longest_pause);
}

Attendant::~Attendant() {
  if (mark_.is_inherited()) std::ignore = thread_.release();  // There is no such thread to join.
  if (!thread_) return;
  is_stopping_ = true;
  call();
  thread_->join();
}

void Attendant::start() try {
  if (has_started_) return;
  const std::scoped_lock lock(mutex_);
  if (!thread_) thread_ = std::make_unique<std::thread>(&Attendant::run, this);
  has_started_ = true;
} catch (const std::system_error& error) {
  fail(ErrorKind::OutOfResources, "Cannot start a thread for a GPU stream: {}.", error.what());
}

void Attendant::signal(Rest least_to_interrupt) {
  ++signals_;
  if (rest_ >= least_to_interrupt && rest_.exchange(Rest::None) != Rest::None) {
    wake_sleepers(signals_);
  }
}

void Attendant::run() {
  become_service_thread("plait-gpu");
  Backoff backoff(attendant_patience);
  Clock::time_point last_needed = Clock::now();
  Outlook outlook = Outlook::Idle;
  for (uint32_t seen = 0;;) {
    const uint32_t signals = signals_;
    const bool was_signalled = std::exchange(seen, signals) != signals;
    if (is_stopping_) return;
    const Outlook before = std::exchange(outlook, attend_());
    const bool has_news = was_signalled || before != Outlook::Waiting;
    if (outlook == Outlook::Progressing || (outlook == Outlook::Waiting && has_news)) {
      backoff.restart();
    }
    const Clock::time_point now = Clock::now();
    if (was_signalled || outlook != Outlook::Idle) last_needed = now;

    const std::chrono::nanoseconds pause = backoff.pause();
    if (pause == 0ns) {
      relax();
      continue;
    }
    const bool sleeps = now - last_needed > napping_time;
    const Clock::time_point wake = now + (outlook == Outlook::Waiting ? pause : longest_pause);
    rest_ = sleeps ? Rest::Sleep : Rest::Nap;
    sleep_while_equal(signals_, seen, sleeps ? Clock::time_point::max() : wake);
    rest_ = Rest::None;
  }
}

}  // namespace plait::backend
