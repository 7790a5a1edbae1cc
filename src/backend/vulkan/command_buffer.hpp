#pragma once

#include "backend/vulkan/gpu.hpp"
#include "backend/vulkan/hazards.hpp"

namespace plait::backend::vulkan {

enum class Runs { Once, Often };

// Records commands so that they run in order, and keeps the objects that they need. It ends with a
// barrier, which orders it before the host's reads and the queue's next command buffer.
class CommandBuffer {
 public:
  CommandBuffer(Gpu& gpu, uint32_t family, Runs runs);

  VkCommandBuffer handle() const { return commands_->handle; }

  // A Dispatch, a Fill, a WriteTimestamp, or a Copy whose sides are both Memory. If it throws, the
  // command buffer is still usable.
  void record(const Command& command);
  void bind(const Dispatch& dispatch);
  // Between any commands at all, the program's own too.
  void record_full_barrier();
  void finish();

 private:
  void dispatch(const Dispatch& dispatch);
  void use(std::span<const Hazards::Use> uses);
  void use(std::initializer_list<Hazards::Use> uses) { use(std::span(uses)); }
  void keep(std::shared_ptr<const void> object);

  Gpu& gpu_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::shared_ptr<PooledCommands> commands_;
  Hazards hazards_;
};

}  // namespace plait::backend::vulkan
