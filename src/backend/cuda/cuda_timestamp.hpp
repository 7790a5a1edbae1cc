// The GPU's events measure only intervals, so a timestamp is the interval from an anchor.
#pragma once

#include "backend/cuda/context.hpp"
#include "device/device.hpp"

namespace plait::backend::cuda {

// An event whose time on the host's clock is known.
struct Anchor {
  Owned<EventHandle> event;
  Clock::time_point time;
};

class AnchorSource {
 public:
  // One that is young enough for precise intervals, unless the GPU is too busy to make it quickly.
  std::shared_ptr<const Anchor> recent(const Scope& cuda);

 private:
  std::mutex mutex_;
  Owned<StreamHandle> stream_;
  std::shared_ptr<const Anchor> latest_;
  Clock::time_point next_attempt_;
};

class CudaTimestamp final : public Timestamp {
 public:
  explicit CudaTimestamp(Context& context);

  uint64_t nanoseconds() const override;
  void record(const Scope& cuda, StreamHandle* stream, std::shared_ptr<const Anchor> anchor);

 private:
  Context& context_;
  Owned<EventHandle> event_;
  std::shared_ptr<const Anchor> anchor_;
};

}  // namespace plait::backend::cuda
