#pragma once

#include <deque>

#include "backend/vulkan/features.hpp"
#include "backend/vulkan/interop.hpp"
#include "backend/vulkan/shelf.hpp"

namespace plait::backend::vulkan {

using Fence = std::shared_ptr<Owned<VkFence>>;

// A command buffer with a pool of its own, so that any thread may record it.
struct PooledCommands {
  Owned<VkCommandPool> pool;
  VkCommandBuffer handle = VK_NULL_HANDLE;
};

// One of the driver's queues, which streams may share.
struct Queue {
  explicit Queue(const QueueHandle& handle) : handle(handle) {}

  const QueueHandle handle;
  std::mutex mutex;
};

// A logical device, Plait's own or borrowed, and its queues.
class Context {
 public:
  // With a queue for each of `families`, which are valid and at least one.
  Context(const Adapter& adapter, std::span<const uint32_t> families,
          std::span<const std::string> extensions);
  Context(const Adapter& adapter, const DeviceHandles& borrowed);

  const Adapter& adapter() const { return adapter_; }
  VkDevice device() const { return device_; }
  // Null for a borrowed device, whose features are the program's affair.
  const Features* features() const { return features_.get(); }
  bool has_device_addresses() const { return features_ && features_->has_device_addresses(); }

  // Fills in how a buffer or an image is shared among the queues.
  void share(auto& info) const {
    if (families_.size() == 1) return;
    info.sharingMode = VK_SHARING_MODE_CONCURRENT;
    info.queueFamilyIndexCount = families_.size();
    info.pQueueFamilyIndices = families_.data();
  }

  // Throws InvalidArgument for a number that names none.
  Queue& queue(uint32_t number);
  std::vector<QueueHandle> queues() const;
  uint32_t add_queue(const QueueHandle& handle);

  // Ready for recording.
  std::shared_ptr<PooledCommands> begin_commands(uint32_t family, VkCommandBufferUsageFlags usage);
  Fence submit(Queue& queue, std::span<const VkCommandBuffer> commands);
  // Runs what `record` records on the first queue, and waits for it.
  void run_now(const std::function<void(VkCommandBuffer)>& record);

 private:
  struct DeviceDestroyer {
    void operator()(VkDevice device) const { vk().vkDestroyDevice(device, nullptr); }
  };

  uint32_t number_of(const QueueHandle& handle) const;  // One past the last, if it is new.
  void append_queue(const QueueHandle& handle);

  const Adapter& adapter_;
  std::unique_ptr<const Features> features_;
  std::unique_ptr<VkDevice_T, DeviceDestroyer> owned_device_;
  VkDevice device_ = VK_NULL_HANDLE;
  std::vector<uint32_t> families_;  // That may use a resource.

  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Queue>> queues_;  // By number. Two numbers may name one queue.
  std::deque<Shelf<PooledCommands>> commands_;  // By family.
  Shelf<Owned<VkFence>> fences_;
};

}  // namespace plait::backend::vulkan
