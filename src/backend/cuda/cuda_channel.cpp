#include "backend/cuda/cuda_channel.hpp"

#include "backend/cuda/encode.hpp"
#include "backend/cuda/graph.hpp"

namespace plait::backend::cuda {
namespace {

using namespace std::chrono_literals;

constexpr auto query_interval = 100us;
constexpr auto oldest_anchor = 10s;

}  // namespace

bool CudaChannel::follow(Channel& other, Tick tick) {
  auto* sibling = dynamic_cast<CudaChannel*>(&other);
  if (sibling == nullptr || &sibling->gpu_ != &gpu_) return false;
  event_to_follow_ = sibling->event_for(tick);
  return event_to_follow_ != nullptr;
}

Owned<EventHandle> CudaChannel::event_for(Tick tick) {
  const Scope cuda(gpu_.context());
  const std::scoped_lock lock(mutex_);
  if (!launcher_ || tick != issued_ || last_download_ > counter_.completed()) return nullptr;
  launcher_->flush(cuda);
  if (launcher_->failure()) return nullptr;
  Owned<EventHandle> event = create_event(cuda, event_disable_timing);
  cuda->check(cuda->cuEventRecord(event.get(), launcher_->stream()), "wait for another stream");
  return event;
}

void CudaChannel::send(const Step& step, const Command& command) {
  const Owned<EventHandle> event = std::move(event_to_follow_);
  const Scope cuda(gpu_.context());
  if (!launcher_) {
    gpu_.with_room([&] { launcher_.emplace(gpu_, reported_); });
    is_open_ = true;
  }
  const bool is_timed = std::exchange(follows_timestamp_, step.route == Route::Timestamp);
  if (runs_as_kernels(command))
    return launcher_->launch(cuda, step, command, issued_ + 1, is_timed);
  launcher_->run_other(cuda, step, issued_ + 1, [&] {
    if (step.route == Route::Native) {
      static_cast<const Graph*>(std::get<Native>(command).commands)
          ->launch(cuda, launcher_->stream());
    } else if (step.route == Route::Timestamp) {
      static_cast<CudaTimestamp*>(std::get<WriteTimestamp>(command).timestamp)
          ->record(cuda, launcher_->stream(), anchor(cuda));
    } else if (step.route != Route::Wait) {
      start_transfer(cuda, launcher_->stream(), command);
    } else if (event != nullptr) {
      cuda->check(cuda->cuStreamWaitEvent(launcher_->stream(), event.get(), 0),
                  "wait for another stream");
    }
  });
}

void CudaChannel::report() {
  launcher_->report(Scope(gpu_.context()), issued_);
}

void CudaChannel::release_held_steps() noexcept try {
  if (!is_open_) return;
  const std::scoped_lock lock(mutex_);
  launcher_->flush(Scope(gpu_.context()));
} catch (const std::exception&) {
  return;  // The context has gone, which `collect` will find.
}

void CudaChannel::release_overdue_steps() noexcept {
  if (is_open_ && launcher_->is_overdue()) release_held_steps();
}

// A stream keeps its anchor while it is busy, so that the intervals between its timestamps are
// exact.
const std::shared_ptr<const Anchor>& CudaChannel::anchor(const Scope& cuda) {
  if (!anchor_ || counter_.completed() == issued_ || Clock::now() - anchor_->time > oldest_anchor) {
    anchor_ = gpu_.anchors().recent(cuda);
  }
  return anchor_;
}

Tick CudaChannel::progress() {
  const std::scoped_lock lock(mutex_);
  return launcher_->progress();
}

bool CudaChannel::collect(Effort effort) try {
  if (!is_open_) return false;
  const bool has_delivered = retire_up_to(progress(), effort);
  if (counter_.completed() < issued_ && Clock::now() >= next_query_) ask_driver();
  return has_delivered;
} catch (const std::exception&) {
  // The counter is about to fail, and the code and memory of held launches may then be freed.
  const std::scoped_lock lock(mutex_);
  launcher_->stop(current_error());
  throw;
}

// A kernel that faults reports nothing, and neither does one that could not be started.
void CudaChannel::ask_driver() {
  next_query_ = Clock::now() + query_interval;
  std::unique_lock lock(mutex_);
  const Tick started = launcher_->started();
  const std::optional<Error> failure = launcher_->failure();
  lock.unlock();
  const Scope cuda(gpu_.context());
  const Result result = cuda->cuStreamQuery(launcher_->stream());
  if (result == Result::NotReady) return;
  if (result == Result::Success && !failure) {
    retire_up_to(started, Effort::Brief);
    return;
  }
  while (retire_up_to(result == Result::Success ? started : progress(), Effort::Full)) {
  }
  cuda->check(result, "run a command");
  throw Error(*failure);
}

}  // namespace plait::backend::cuda
