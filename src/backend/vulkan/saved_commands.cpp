#include "backend/vulkan/saved_commands.hpp"

#include "backend/vulkan/command_buffer.hpp"

namespace plait::backend::vulkan {
namespace {

// A command buffer belongs to one family of queues, so there is one for each that asks.
class SavedCommands final : public NativeCommands {
 public:
  SavedCommands(Gpu& gpu, std::span<const SavedStep> steps) : gpu_(gpu) {
    steps_.reserve(steps.size());
    for (const SavedStep& saved : steps) steps_.emplace_back(saved.step());
    handle_for(gpu.context().queue(0).handle.family);
  }

  VkCommandBuffer handle_for(uint32_t family) const {
    const std::scoped_lock lock(mutex_);
    if (!by_family_.contains(family)) {
      CommandBuffer commands(gpu_, family, Runs::Often);
      for (const SavedStep& saved : steps_) commands.record(saved.step().command);
      commands.finish();
      by_family_.emplace(family, std::move(commands));
    }
    return by_family_.at(family).handle();
  }

 private:
  Gpu& gpu_;
  std::vector<SavedStep> steps_;
  mutable std::mutex mutex_;
  mutable std::map<uint32_t, CommandBuffer> by_family_;
};

class ProgramsCommands final : public RawCommands {
 public:
  ProgramsCommands(Gpu& gpu, uint32_t family)
      : family_(family), commands_(gpu, family, Runs::Often) {}

  VkCommandBuffer handle() const override { return commands_.handle(); }

  void record(const Command& command) override {
    commands_.record_full_barrier();
    commands_.record(command);
    commands_.record_full_barrier();
  }

  void bind(const Dispatch& dispatch) override { commands_.bind(dispatch); }

  void finish() override {
    commands_.finish();
    is_finished_ = true;
  }

  VkCommandBuffer handle_for(uint32_t family) const {
    if (!is_finished_ || family != family_) {
      fail(ErrorKind::InvalidArgument,
           "Raw commands run only once finished, and on a queue of their own family ({}).",
           family_);
    }
    return handle();
  }

 private:
  uint32_t family_;
  CommandBuffer commands_;
  bool is_finished_ = false;
};

}  // namespace

std::unique_ptr<NativeCommands> save_commands(Gpu& gpu, std::span<const SavedStep> steps) {
  return std::make_unique<SavedCommands>(gpu, steps);
}

std::unique_ptr<RawCommands> begin_raw_commands(Gpu& gpu, uint32_t family) {
  return std::make_unique<ProgramsCommands>(gpu, family);
}

VkCommandBuffer command_buffer_for(const NativeCommands& commands, uint32_t family) {
  const auto* saved = dynamic_cast<const SavedCommands*>(&commands);
  return saved != nullptr ? saved->handle_for(family)
                          : static_cast<const ProgramsCommands&>(commands).handle_for(family);
}

}  // namespace plait::backend::vulkan
