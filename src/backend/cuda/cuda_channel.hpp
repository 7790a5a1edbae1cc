#pragma once

#include "backend/common/channel.hpp"
#include "backend/cuda/launcher.hpp"

namespace plait::backend::cuda {

class CudaChannel final : public Channel {
 public:
  explicit CudaChannel(Gpu& gpu) : Channel(gpu), gpu_(gpu) {}

  bool follow(Channel& other, Tick tick) override;
  bool holds_steps() const override { return is_open_ && launcher_->holds_launches(); }
  void release_held_steps() noexcept override;
  void release_overdue_steps() noexcept override;

 private:
  void send(const Step& step, const Command& command) override;
  void report() override;
  bool collect(Effort effort) override;

  // An event for `tick`, if that is the last issued and the host has no part in completing it.
  Owned<EventHandle> event_for(Tick tick);
  Tick progress();
  const std::shared_ptr<const Anchor>& anchor(const Scope& cuda);
  void ask_driver();

  Gpu& gpu_;
  // Made for the first step, so that a program can compile while the context is being created.
  std::optional<Launcher> launcher_;
  std::atomic<bool> is_open_ = false;
  bool follows_timestamp_ = false;
  Owned<EventHandle> event_to_follow_;
  std::shared_ptr<const Anchor> anchor_;
  Clock::time_point next_query_;
};

}  // namespace plait::backend::cuda
