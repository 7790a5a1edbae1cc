#include "backend/vulkan/vulkan_channel.hpp"

#include "backend/vulkan/saved_commands.hpp"

namespace plait::backend::vulkan {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds longest_wait = 100ms;
constexpr auto longest_yielding = 100us;

}  // namespace

void VulkanChannel::send(const Step& step, const Command& command) {
  if (step.route == Route::Wait) return;
  if (step.route == Route::Native) {
    VkCommandBuffer native =
        command_buffer_for(*std::get<Native>(command).commands, queue_.handle.family);
    close_command_buffer();
    next_.handles.push_back(native);
    return;
  }
  if (!open_) open_.emplace(gpu_, queue_.handle.family, Runs::Once);
  open_->record(command);
}

void VulkanChannel::close_command_buffer() try {
  if (!open_) return;
  CommandBuffer& commands = next_.owned.emplace_back(*std::exchange(open_, std::nullopt));
  commands.finish();
  next_.handles.push_back(commands.handle());
} catch (const std::exception&) {
  failure_ = current_error();
}

void VulkanChannel::report() try {
  reported_ = issued_.load();
  close_command_buffer();
  Batch batch = std::exchange(next_, {});
  if (failure_) return;
  batch.last_tick = reported_;
  batch.fence = gpu_.context().submit(queue_, batch.handles);
  in_flight_.push_back(std::move(batch));
} catch (const std::exception&) {
  failure_ = current_error();
}

bool VulkanChannel::collect(Effort effort) {
  std::unique_lock lock(mutex_);
  std::optional<Error> failure;
  try {
    while (!in_flight_.empty()) {
      const VkResult status =
          vk().vkGetFenceStatus(gpu_.context().device(), in_flight_.front().fence->get());
      check(status, "run a command");
      if (status != VK_SUCCESS) break;
      finished_ = in_flight_.front().last_tick;
      in_flight_.pop_front();
    }
    if (in_flight_.empty()) failure = failure_;
  } catch (const Error& error) {
    failure = error;
  }
  lock.unlock();
  if (!failure) return retire_up_to(finished_, effort);
  while (retire_up_to(finished_, Effort::Full)) {
  }
  throw Error(*failure);
}

Fence VulkanChannel::oldest_fence() const {
  const std::scoped_lock lock(mutex_);
  // A download that has arrived still needs the host.
  const bool waits_for_device = !in_flight_.empty() && counter_.completed() >= finished_;
  return waits_for_device ? in_flight_.front().fence : nullptr;
}

// Polling is quicker than being woken, but a driver for the CPU needs this processor for the work.
void VulkanChannel::pause(const Backoff& backoff, Clock::time_point deadline) {
  const bool is_cpu = gpu_.context().adapter().info.kind == DeviceKind::Cpu;
  if (is_cpu && backoff.waited() < longest_yielding) return std::this_thread::yield();
  const Fence fence = !is_cpu && backoff.pause() == 0ns ? nullptr : oldest_fence();
  if (!fence) return Channel::pause(backoff, deadline);
  VkFence handle = fence->get();
  const std::chrono::nanoseconds timeout = std::clamp(deadline - Clock::now(), 0ns, longest_wait);
  // `collect` learns the outcome.
  vk().vkWaitForFences(gpu_.context().device(), 1, &handle, VK_TRUE, timeout.count());
}

}  // namespace plait::backend::vulkan
