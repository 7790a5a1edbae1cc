#include "backend/cuda/channel.hpp"

#include "backend/cuda/encode.hpp"
#include "backend/cuda/recording.hpp"

namespace plait::backend::cuda {
namespace {

using namespace std::chrono_literals;

// With about twice as many steps in flight, the driver blocks its caller.
constexpr Tick most_steps_in_flight = 480;
constexpr uint64_t most_staged_bytes = 32 << 20;
constexpr uint64_t smallest_staging = 4096;
constexpr auto query_interval = 100us;
constexpr auto oldest_anchor = 10s;

std::atomic_ref<uint64_t> word_in(const Memory& memory) {
  return std::atomic_ref(*reinterpret_cast<uint64_t*>(memory.host_address()));
}

bool is_staged(const Step& step) {
  return step.route == Route::Upload || step.route == Route::Download;
}

// Few sizes, so that the pool always has one.
uint64_t staging_bytes(const Step& step) {
  return std::bit_ceil(std::max(volume(std::get<Copy>(step.command).extent), smallest_staging));
}

}  // namespace

Channel::Channel(Gpu& gpu, Counter& counter)
    : gpu_(gpu),
      counter_(counter),
      progress_(gpu.pool(MemoryKind::Host).allocate(sizeof(Tick))),
      stream_(create_stream(Scope(gpu.context()))) {
  word_in(*progress_) = 0;
}

Channel::~Channel() try {
  // A marker may still be on its way to memory that the pool will hand out again.
  Scope(gpu_.context())->cuStreamSynchronize(stream_.get());
} catch (const std::exception&) {
  return;
}

Tick Channel::prerequisite(const Step& step) const {
  if (step.route == Route::Host) return issued_;
  Tick needed = issued_ - std::min<Tick>(issued_, most_steps_in_flight);
  if (!is_staged(step)) return needed;
  const std::scoped_lock lock(mutex_);
  // The caller's data may be taken early only if nothing in flight can change it.
  if (step.route == Route::Upload) needed = std::max(needed, last_host_write_);
  uint64_t bytes = staged_bytes_ + staging_bytes(step);
  for (auto oldest = staged_.begin(); bytes > most_staged_bytes; ++oldest) {
    bytes -= oldest->memory->size();
    needed = std::max(needed, oldest->tick);
  }
  return needed;
}

void Channel::issue(const Step& step, EventHandle* event) {
  if (step.route == Route::Host) return run_on_host(step);
  Copy on_device;
  Staging staging = is_staged(step) ? stage(step, on_device) : Staging{};

  const Scope cuda(gpu_.context());
  const std::scoped_lock lock(mutex_);
  send(cuda, step, is_staged(step) ? on_device : step.command, event);
  const Tick tick = issued_ + 1;
  if (step.may_write_host) last_host_write_ = tick;
  if (staging.delivery) last_download_ = tick;
  if (staging.memory) {
    staging.tick = tick;
    staged_bytes_ += staging.memory->size();
    staged_.push_back(std::move(staging));
  }
  issued_ = tick;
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
  Staging staging{.memory = gpu_.pool(MemoryKind::Host).allocate(staging_bytes(step)),
                  .is_brief = step.is_brief};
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

void Channel::send(const Scope& cuda, const Step& step, const Command& command,
                   EventHandle* event) {
  const Beacon beacon = report_before(cuda, step);
  if (step.route == Route::Graph) {
    step.graph->launch(cuda, stream_.get());
  } else if (step.route == Route::Timestamp) {
    static_cast<CudaTimestamp*>(std::get<WriteTimestamp>(command).timestamp)
        ->record(cuda, stream_.get(), anchor(cuda));
  } else if (step.route != Route::Wait) {
    encode(gpu_, cuda, stream_.get(), command, beacon);
  } else if (event != nullptr) {
    cuda->check(cuda->cuStreamWaitEvent(stream_.get(), event, 0), "wait for another stream");
  }
  if (beacon.address != 0) reported_ = beacon.value;
}

// No tick may have to wait for a long step after it to be reported.
Beacon Channel::report_before(const Scope& cuda, const Step& step) {
  if (reported_ == issued_ || step.is_brief) return {};
  // Only a marker is sure to reach the host after what was written before it.
  const bool is_kernel =
      step.route == Route::Device && std::holds_alternative<Dispatch>(step.command);
  if (is_kernel && last_host_write_ <= reported_) return {address_of(*progress_), issued_};
  mark(cuda);
  return {};
}

void Channel::mark(const Scope& cuda) {
  cuda->check(cuda->cuStreamWriteValue64_v2(stream_.get(), address_of(*progress_), issued_, 0),
              "run a command");
  reported_ = issued_.load();
}

// A stream keeps its anchor while it is busy, so that the intervals between its timestamps are
// exact.
const std::shared_ptr<const Anchor>& Channel::anchor(const Scope& cuda) {
  if (!anchor_ || counter_.completed() == issued_ || Clock::now() - anchor_->time > oldest_anchor) {
    anchor_ = gpu_.anchors().recent(cuda);
  }
  return anchor_;
}

void Channel::request(Tick tick) noexcept try {
  if (tick <= reported_ || tick > issued_) return;
  const Scope cuda(gpu_.context());
  const std::scoped_lock lock(mutex_);
  if (tick > reported_) mark(cuda);
} catch (const std::exception&) {
  return;  // `retire` asks the driver too, and learns what has become of the stream.
}

Owned<EventHandle> Channel::event_for(Tick tick) {
  const Scope cuda(gpu_.context());
  const std::scoped_lock lock(mutex_);
  if (tick != issued_ || last_download_ > counter_.completed()) return nullptr;
  Owned<EventHandle> event = create_event(cuda, event_disable_timing);
  cuda->check(cuda->cuEventRecord(event.get(), stream_.get()), "wait for another stream");
  return event;
}

bool Channel::retire(Effort effort) try {
  if (counter_.has_failed() || counter_.completed() == issued_) return false;
  const bool has_delivered = retire_up_to(word_in(*progress_), effort);
  if (counter_.completed() < issued_ && Clock::now() >= next_query_) ask_driver();
  return has_delivered;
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

// A kernel that faults reports nothing.
void Channel::ask_driver() {
  next_query_ = Clock::now() + query_interval;
  const Tick issued = issued_;
  const Scope cuda(gpu_.context());
  const Result result = cuda->cuStreamQuery(stream_.get());
  if (result == Result::NotReady) return;
  if (result == Result::Success) {
    retire_up_to(issued, Effort::Brief);
    return;
  }
  while (retire_up_to(word_in(*progress_), Effort::Full)) {
  }
  cuda->raise(result, "run a command");
}

}  // namespace plait::backend::cuda
