#include "backend/common/channel.hpp"

#include <bit>
#include <thread>

namespace plait::backend {
namespace {

// With about twice as many steps in flight, CUDA's driver blocks its caller.
constexpr Tick most_steps_in_flight = 480;
constexpr uint64_t most_staged_bytes = 32 << 20;
constexpr uint64_t smallest_staging = 4096;

bool is_staged(const Step& step) {
  return step.route == Route::Upload || step.route == Route::Download;
}

// Few sizes, so that the pool always has one.
uint64_t staging_bytes(const Step& step) {
  return std::bit_ceil(std::max(volume(std::get<Copy>(step.command).extent), smallest_staging));
}

}  // namespace

Tick Channel::prerequisite(const Step& step) const {
  if (step.route == Route::Host) return issued_;
  Tick needed = issued_ - std::min<Tick>(issued_, most_steps_in_flight);
  if (!is_staged(step)) return needed;
  const std::scoped_lock lock(mutex_);
  // The caller's data may be taken early only if nothing in flight can change it.
  if (step.route == Route::Upload) needed = std::max(needed, last_host_write_);
  uint64_t bytes = staged_bytes_ + staging_bytes(step);
  for (auto oldest = staged_.begin(); oldest != staged_.end() && bytes > most_staged_bytes;
       ++oldest) {
    bytes -= oldest->memory->size();
    needed = std::max(needed, oldest->tick);
  }
  return needed;
}

void Channel::issue(const Step& step) {
  if (step.route == Route::Host) return run_on_host(step);
  Copy on_device;
  Staging staging = is_staged(step) ? stage(step, on_device) : Staging{};

  const std::scoped_lock lock(mutex_);
  send(step, is_staged(step) ? on_device : step.command);
  const Tick tick = issued_ + 1;
  if (step.may_write_host) last_host_write_ = tick;
  if (staging.delivery) last_download_ = tick;
  if (staging.memory) {
    staging.tick = tick;
    staged_bytes_ += staging.memory->size();
    staged_.push_back(std::move(staging));
  }
  issued_.store(tick, std::memory_order_release);
}

void Channel::run_on_host(const Step& step) {
  if (const auto* call = std::get_if<HostCall>(&step.command)) {
    call->function(call->context);
  } else {
    gpu_.copy_on_host(std::get<Copy>(step.command));
  }
  const std::scoped_lock lock(mutex_);
  reported_ = issued_ + 1;
  counter_.advance(++issued_);
}

Channel::Staging Channel::stage(const Step& step, Copy& on_device) {
  const auto& [from, to, extent] = std::get<Copy>(step.command);
  Staging staging{.memory = gpu_.allocate_staging(staging_bytes(step)), .is_brief = step.is_brief};
  const Place pinned{
      .memory = staging.memory.get(), .row_pitch = extent[0], .slice_pitch = extent[0] * extent[1]};
  if (step.route == Route::Upload) {
    gpu_.copy_on_host({from, pinned, extent});
    on_device = {pinned, to, extent};
  } else {
    on_device = {from, pinned, extent};
    staging.delivery = {pinned, to, extent};
  }
  return staging;
}

void Channel::request(Tick tick) noexcept try {
  if (tick <= reported_ || tick > issued_) return;
  const std::scoped_lock lock(mutex_);
  if (tick > reported_) report();
} catch (const std::exception&) {
  return;  // `retire` asks the driver too, and learns what has become of the stream.
}

bool Channel::retire(Effort effort) try {
  if (counter_.has_failed() || counter_.completed() == issued_) return false;
  return collect(effort);
} catch (const std::exception&) {
  counter_.fail(current_error());
  return false;
}

bool Channel::retire_up_to(Tick reached, Effort effort) {
  // The GPU can be quicker than the thread that issues.
  reached_ = std::max(reached_, std::min<Tick>(reached, issued_));
  if (reached_ <= counter_.completed()) return false;
  std::unique_lock lock(mutex_);
  bool has_delivered = false;
  while (!staged_.empty() && staged_.front().tick <= reached_) {
    const Staging& oldest = staged_.front();
    if (oldest.delivery) {
      counter_.advance(oldest.tick - 1);
      // One large part at a time, so that the caller can keep the bus busy in between.
      if (!oldest.is_brief && (effort == Effort::Brief || has_delivered)) return has_delivered;
      lock.unlock();
      gpu_.copy_on_host(*oldest.delivery);
      has_delivered = true;
      lock.lock();
    }
    staged_bytes_ -= oldest.memory->size();
    staged_.pop_front();
  }
  counter_.advance(reached_);
  return has_delivered;
}

void Channel::pause(const Backoff& backoff, Clock::time_point deadline) {
  const std::chrono::nanoseconds pause = backoff.pause();
  if (pause.count() == 0) {
    relax();
  } else {
    std::this_thread::sleep_until(std::min(Clock::now() + pause, deadline));
  }
}

}  // namespace plait::backend
