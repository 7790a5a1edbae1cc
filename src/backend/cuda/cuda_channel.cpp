#include "backend/cuda/cuda_channel.hpp"

#include "backend/cuda/encode.hpp"
#include "backend/cuda/graph.hpp"

namespace plait::backend::cuda {
namespace {

using namespace std::chrono_literals;

constexpr auto query_interval = 100us;
constexpr auto oldest_anchor = 10s;

std::atomic_ref<uint64_t> word_in(const Memory& memory) {
  return std::atomic_ref(*reinterpret_cast<uint64_t*>(memory.host_address()));
}

}  // namespace

CudaChannel::CudaChannel(Gpu& gpu)
    : Channel(gpu),
      gpu_(gpu),
      progress_(gpu.pool(MemoryKind::Host).allocate(sizeof(Tick))),
      stream_(create_stream(Scope(gpu.context()))) {
  word_in(*progress_) = 0;
}

CudaChannel::~CudaChannel() try {
  // A marker may still be on its way to memory that the pool will hand out again.
  Scope(gpu_.context())->cuStreamSynchronize(stream_.get());
} catch (const std::exception&) {
  return;
}

bool CudaChannel::follow(Channel& other, Tick tick) {
  auto* sibling = dynamic_cast<CudaChannel*>(&other);
  if (sibling == nullptr || &sibling->gpu_ != &gpu_) return false;
  event_to_follow_ = sibling->event_for(tick);
  return event_to_follow_ != nullptr;
}

Owned<EventHandle> CudaChannel::event_for(Tick tick) {
  const Scope cuda(gpu_.context());
  const std::scoped_lock lock(mutex_);
  if (tick != issued_ || last_download_ > counter_.completed()) return nullptr;
  Owned<EventHandle> event = create_event(cuda, event_disable_timing);
  cuda->check(cuda->cuEventRecord(event.get(), stream_.get()), "wait for another stream");
  return event;
}

void CudaChannel::send(const Step& step, const Command& command) {
  const Owned<EventHandle> event = std::move(event_to_follow_);
  const Scope cuda(gpu_.context());
  const Beacon beacon = report_before(cuda, step);
  if (step.route == Route::Native) {
    static_cast<const Graph*>(std::get<Native>(command).commands)->launch(cuda, stream_.get());
  } else if (step.route == Route::Timestamp) {
    static_cast<CudaTimestamp*>(std::get<WriteTimestamp>(command).timestamp)
        ->record(cuda, stream_.get(), anchor(cuda));
  } else if (step.route != Route::Wait) {
    encode(gpu_, cuda, stream_.get(), command, beacon);
  } else if (event != nullptr) {
    cuda->check(cuda->cuStreamWaitEvent(stream_.get(), event.get(), 0), "wait for another stream");
  }
  if (beacon.address != 0) reported_ = beacon.value;
}

// No tick may have to wait for a long step after it to be reported.
Beacon CudaChannel::report_before(const Scope& cuda, const Step& step) {
  if (reported_ == issued_ || step.is_brief) return {};
  // Only a marker is sure to reach the host after what was written before it.
  const bool is_kernel =
      step.route == Route::Device && std::holds_alternative<Dispatch>(step.command);
  if (is_kernel && last_host_write_ <= reported_) return {progress_->address(), issued_};
  mark(cuda);
  return {};
}

void CudaChannel::report() {
  mark(Scope(gpu_.context()));
}

void CudaChannel::mark(const Scope& cuda) {
  cuda->check(cuda->cuStreamWriteValue64_v2(stream_.get(), progress_->address(), issued_, 0),
              "run a command");
  reported_ = issued_.load();
}

// A stream keeps its anchor while it is busy, so that the intervals between its timestamps are
// exact.
const std::shared_ptr<const Anchor>& CudaChannel::anchor(const Scope& cuda) {
  if (!anchor_ || counter_.completed() == issued_ || Clock::now() - anchor_->time > oldest_anchor) {
    anchor_ = gpu_.anchors().recent(cuda);
  }
  return anchor_;
}

bool CudaChannel::collect(Effort effort) {
  const bool has_delivered = retire_up_to(word_in(*progress_), effort);
  if (counter_.completed() < issued_ && Clock::now() >= next_query_) ask_driver();
  return has_delivered;
}

// A kernel that faults reports nothing.
void CudaChannel::ask_driver() {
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
