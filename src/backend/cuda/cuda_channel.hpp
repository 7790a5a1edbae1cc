#pragma once

#include "backend/common/channel.hpp"
#include "backend/cuda/gpu.hpp"

namespace plait::backend::cuda {

// The GPU reports its progress in a word of pinned memory. A kernel writes the tick before its own
// as it starts, so a chain of kernels needs no further command. A separate write, a marker, goes
// before other long steps, and after the last step when someone asks for it.
class CudaChannel final : public Channel {
 public:
  explicit CudaChannel(Gpu& gpu);
  ~CudaChannel() override;

  bool follow(Channel& other, Tick tick) override;

 private:
  void send(const Step& step, const Command& command) override;
  void report() override;
  bool collect(Effort effort) override;

  // An event for `tick`, if that is the last issued and the host has no part in completing it.
  Owned<EventHandle> event_for(Tick tick);
  Beacon report_before(const Scope& cuda, const Step& step);
  void mark(const Scope& cuda);
  const std::shared_ptr<const Anchor>& anchor(const Scope& cuda);
  void ask_driver();

  Gpu& gpu_;
  const std::unique_ptr<Memory> progress_;
  const Owned<StreamHandle> stream_;
  Owned<EventHandle> event_to_follow_;
  std::shared_ptr<const Anchor> anchor_;
  Clock::time_point next_query_;
};

}  // namespace plait::backend::cuda
