#include "backend/cuda/launcher.hpp"

#include "backend/common/counter.hpp"
#include "backend/cuda/encode.hpp"
#include "backend/cuda/helper_kernel.hpp"

namespace plait::backend::cuda {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_hold = 60us;
// With this many steps ahead of it, a launch loses nothing by being held.
constexpr Tick busy_steps = 48;
constexpr size_t most_shapes = 4096;

}  // namespace

Launcher::Launcher(Gpu& gpu, std::atomic<Tick>& reported)
    : gpu_(gpu),
      helper_(gpu.helper()),
      stream_(create_stream(Scope(gpu.context()))),
      pinned_(gpu.pool(MemoryKind::Host).allocate(Beacon::bytes)),
      beacon_(*pinned_, 0),
      graphs_(gpu),
      reported_(reported) {}

Launcher::~Launcher() try {
  // A marker may still be on its way to memory that the pool will hand out again.
  Scope(gpu_.context())->cuStreamSynchronize(stream());
} catch (const std::exception&) {
  return;
}

void Launcher::launch(const Scope& cuda, const Step& step, const Command& command, Tick tick,
                      bool is_timed) {
  const Clock::time_point now = Clock::now();
  burst_.resume(now);
  next_.clear();
  encode_kernels(gpu_, command, next_);
  bool is_accepted = true;
  for (KernelLaunch& launch : next_.all()) {
    launch.record().beacon_value = tick - 1;
    launch.record().fences_beacon = needs_fence_;
    is_accepted &= accepted_shapes_.contains(launch.shape());
  }
  const bool is_followed = burst_.extend(next_.all().front().shape());

  // The caller learns at once of a launch that the driver refuses.
  if (!is_accepted || is_timed) {
    release(cuda);
    if (!failure_) {
      start_one_by_one(cuda, next_.all());
      started_ = tick;
    }
    needs_fence_ = step.may_write_host;
  } else {
    needs_fence_ = step.may_write_host;
    hold(tick, now);
    const bool is_busy = started_ >= progress() + busy_steps;
    const bool may_wait = is_busy || (is_followed && now - held_since_.load() < longest_hold);
    const size_t largest = is_busy ? Burst::full_batch : burst_.largest_batch();
    if (!may_wait || held_.all().size() >= largest) release(cuda);
  }
  burst_.pause(holds_launches() ? now : Clock::now());
}

void Launcher::run_other(const Scope& cuda, const Step& step, Tick tick,
                         const std::function<void()>& start) {
  flush(cuda);
  if (failure_) return;
  // No tick may have to wait for a long step after it to be reported.
  if (!step.is_brief) mark(cuda, tick - 1);
  start();
  started_ = tick;
  needs_fence_ |= step.may_write_host;
}

void Launcher::flush(const Scope& cuda) {
  burst_.resume(Clock::now());
  burst_.end();
  release(cuda);
}

void Launcher::report(const Scope& cuda, Tick tick) {
  flush(cuda);
  if (!failure_) mark(cuda, tick);
}

Tick Launcher::progress() {
  return std::max(graphs_.progress(), beacon_.word().load());
}

bool Launcher::is_overdue() const {
  const Clock::time_point since = held_since_;
  return since != Clock::time_point() && Clock::now() - since > 2 * longest_hold;
}

void Launcher::hold(Tick tick, Clock::time_point now) {
  held_.take_all(next_);
  last_held_ = tick;
  if (!holds_launches()) held_since_ = now;
}

void Launcher::release(const Scope& cuda) noexcept {
  if (!holds_launches()) return;
  try {
    if (!failure_) {
      const size_t count = held_.all().size();
      if (!release_as_graph(cuda)) start_one_by_one(cuda, held_.all().first(count));
      started_ = last_held_;
    }
  } catch (const std::exception&) {
    failure_ = current_error();
  }
  held_.clear();
  held_since_ = Clock::time_point();
}

bool Launcher::release_as_graph(const Scope& cuda) {
  compiler::nvptx::LaunchRecord& report = add_helper(helper_, {}, held_).record();
  report.beacon_value = last_held_;
  report.fences_beacon = needs_fence_;
  if (!graphs_.launch(cuda, stream(), held_.all())) return false;
  reported_ = last_held_;
  needs_fence_ = false;
  return true;
}

void Launcher::start_one_by_one(const Scope& cuda, std::span<KernelLaunch> launches) {
  for (KernelLaunch& launch : launches) {
    compiler::nvptx::LaunchRecord& record = launch.record();
    record.beacon_address = beacon_.address();
    record.lets_next_start = false;
    started_ = record.beacon_value;
    launch.start(cuda, stream());
    reported_ = started_;
    if (accepted_shapes_.size() == most_shapes) accepted_shapes_.clear();
    accepted_shapes_.insert(launch.shape());
  }
}

void Launcher::mark(const Scope& cuda, Tick tick) {
  if (tick <= reported_) return;
  cuda->check(cuda->cuStreamWriteValue64_v2(stream(), beacon_.address(), tick, 0), "run a command");
  reported_ = tick;
  needs_fence_ = false;
}

}  // namespace plait::backend::cuda
