#include "backend/vulkan/command_buffer.hpp"

#include "backend/common/shapes.hpp"
#include "backend/vulkan/transfer.hpp"
#include "backend/vulkan/vulkan_code.hpp"

namespace plait::backend::vulkan {

CommandBuffer::CommandBuffer(Gpu& gpu, uint32_t family, Runs runs)
    : gpu_(gpu),
      commands_(gpu.context().begin_commands(
          family, runs == Runs::Once ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
                                     : VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)) {}

void CommandBuffer::record(const Command& command) {
  std::visit(Overloaded{
                 [&](const Dispatch& it) { dispatch(it); },
                 [&](const Copy& copy) {
                   if (volume(copy.extent) == 0) return;
                   use({{copy.from.memory, false}, {copy.to.memory, true}});
                   record_copy(handle(), join_rows(copy));
                 },
                 [&](const Fill& fill) {
                   if (fill.size == 0) return;
                   use({{fill.memory, true}});
                   keep(record_fill(handle(), fill, gpu_.pool(MemoryKind::Host)));
                 },
                 [&](const WriteTimestamp& write) {
                   // No command may straddle it.
                   use({{nullptr, true}});
                   record_timestamp(handle(), *write.timestamp);
                 },
                 [](const auto&) {
                   fail(ErrorKind::Internal, "A command buffer cannot hold this command.");
                 },
             },
             command);
}

void CommandBuffer::dispatch(const Dispatch& dispatch) {
  const auto& code = static_cast<const VulkanCode&>(*dispatch.code);
  const VulkanCode::Launch launch = code.plan(dispatch);
  std::vector<Hazards::Use> uses;
  uses.reserve(dispatch.bindings.size() + 1);
  for (const Binding& it : dispatch.bindings) uses.push_back({it.memory, code.may_write(it)});
  if (code.uses_device_addresses()) uses.push_back({nullptr, true});
  keep(launch.pipeline);
  keep(launch.descriptors);
  use(uses);
  code.bind(handle(), launch, dispatch.arguments);
  vk().vkCmdDispatch(handle(), launch.groups[0], launch.groups[1], launch.groups[2]);
}

void CommandBuffer::bind(const Dispatch& dispatch) {
  const auto& code = static_cast<const VulkanCode&>(*dispatch.code);
  const VulkanCode::Launch launch = code.plan_binding(dispatch);
  keep(launch.descriptors);
  code.bind(handle(), launch, dispatch.arguments);
}

void CommandBuffer::use(std::span<const Hazards::Use> uses) {
  if (hazards_.add(uses)) record_barrier(handle());
}

void CommandBuffer::keep(std::shared_ptr<const void> object) {
  if (object) kept_.push_back(std::move(object));
}

void CommandBuffer::record_full_barrier() {
  const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT |
                                                 VK_ACCESS_MEMORY_WRITE_BIT |
                                                 VK_ACCESS_HOST_READ_BIT};
  vk().vkCmdPipelineBarrier(handle(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                            &barrier, 0, nullptr, 0, nullptr);
  hazards_ = {};
}

void CommandBuffer::finish() {
  record_full_barrier();
  check(vk().vkEndCommandBuffer(handle()), "end a command buffer");
}

}  // namespace plait::backend::vulkan
