#include "backend/cuda/cuda_timestamp.hpp"

namespace plait::backend::cuda {
namespace {

using namespace std::chrono_literals;

// Intervals are floats, and the two clocks drift apart by some microseconds each second.
constexpr auto anchor_lifetime = 250ms;
// A later sighting would say too little of when the event happened.
constexpr auto anchor_patience = 50us;

// The first use of a stream is slow, so it takes a few attempts to make a good anchor.
constexpr int anchor_attempts = 4;

}  // namespace

std::shared_ptr<const Anchor> AnchorSource::recent(const Scope& cuda) {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < next_attempt_) return latest_;
  if (!stream_) stream_ = create_stream(cuda);
  Owned<EventHandle> event = create_event(cuda, 0);
  bool is_precise = false;
  for (int attempt = 0; attempt < anchor_attempts && !is_precise; ++attempt) {
    cuda->check(cuda->cuEventRecord(event.get(), stream_.get()), "read its clock");
    is_precise = spin_until(anchor_patience,
                            [&] { return cuda->cuEventQuery(event.get()) == Result::Success; });
    if (!latest_) cuda->check(cuda->cuEventSynchronize(event.get()), "read its clock");
  }
  const Clock::time_point now = Clock::now();
  if (is_precise || !latest_) latest_ = std::make_shared<Anchor>(Anchor{std::move(event), now});
  next_attempt_ = now + anchor_lifetime;
  return latest_;
}

CudaTimestamp::CudaTimestamp(Context& context)
    : context_(context), event_(create_event(Scope(context), 0)) {}

uint64_t CudaTimestamp::nanoseconds() const {
  if (!anchor_) return 0;
  const Scope cuda(context_);
  float milliseconds = 0;
  cuda->check(cuda->cuEventSynchronize(event_.get()), "read a timestamp");
  cuda->check(cuda->cuEventElapsedTime(&milliseconds, anchor_->event.get(), event_.get()),
              "read a timestamp");
  return std::chrono::nanoseconds(anchor_->time.time_since_epoch()).count() +
         static_cast<int64_t>(milliseconds * 1e6);
}

void CudaTimestamp::record(const Scope& cuda, StreamHandle* stream,
                           std::shared_ptr<const Anchor> anchor) {
  cuda->check(cuda->cuEventRecord(event_.get(), stream), "write a timestamp");
  anchor_ = std::move(anchor);
}

}  // namespace plait::backend::cuda
