#pragma once

#include "backend/common/channel.hpp"
#include "backend/vulkan/command_buffer.hpp"

namespace plait::backend::vulkan {

// A submission costs far more than a command, so steps gather in a batch until one of them is asked
// for. The ticks of a batch complete together, with its fence.
class VulkanChannel final : public Channel {
 public:
  VulkanChannel(Gpu& gpu, uint32_t queue)
      : Channel(gpu), gpu_(gpu), queue_(gpu.context().queue(queue)) {}

  bool holds_steps() const override { return true; }
  void pause(const Backoff& backoff, Clock::time_point deadline) override;

 private:
  struct Batch {
    std::vector<VkCommandBuffer> handles;
    std::vector<CommandBuffer> owned;
    Tick last_tick = 0;
    Fence fence;
  };

  void send(const Step& step, const Command& command) override;
  void report() override;
  bool collect(Effort effort) override;

  void close_command_buffer();
  Fence oldest_fence() const;

  Gpu& gpu_;
  Queue& queue_;
  std::optional<CommandBuffer> open_;
  Batch next_;
  std::deque<Batch> in_flight_;
  Tick finished_ = 0;
  std::optional<Error> failure_;  // Of a batch that was lost. None after it is submitted.
};

}  // namespace plait::backend::vulkan
