// Where the Vulkan back end meets a program's own Vulkan code, in plain handles. A Device or a
// Memory given to these functions must be of this back end.
#pragma once

#include <vulkan/vulkan_core.h>

#include "device/device.hpp"

namespace plait::backend::vulkan {

struct QueueHandle {
  VkQueue queue = VK_NULL_HANDLE;
  uint32_t family = 0;
};

struct DeviceHandles {
  VkInstance instance = VK_NULL_HANDLE;  // May be null for a borrowed device.
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  std::vector<QueueHandle> queues;  // As Device::make_stream_on numbers them.
};

// Creates the logical device, if nothing has needed it yet.
DeviceHandles handles_of(Device& device);
// These two do not.
VkPhysicalDeviceProperties properties_of(const Device& device);
VkPhysicalDevice physical_device_of(const Device& device);

// Null for the other kind. A buffer's first byte is the memory's. Images stay in the general
// layout.
VkBuffer buffer_of(const Memory& memory);
VkImage image_of(const Memory& memory);
VkImageView view_of(const Memory& memory);

// Another logical device on the same hardware, with a queue for each of `families` (none: the usual
// one) and those of `extensions` that the driver has; the rest are logged. A family with too few
// queues shares them. Throws InvalidArgument for a family that is missing or cannot compute.
std::unique_ptr<Device> open_again(const Device& device, std::span<const uint32_t> families,
                                   std::span<const std::string> extensions);

// Uses the program's device, which must outlive the result, and relies on no feature of it. Streams
// and images need a queue, which the program may not submit to while a stream has unfinished work.
std::unique_ptr<Device> borrow(const DeviceHandles& handles);
// The queue's number on the device, to which it is added if it is new.
uint32_t add_queue(Device& device, const QueueHandle& queue);

// A command buffer that the program fills with commands of its own and of Plait's. Once finished,
// it runs as a Native command, any number of times, on streams of its queue's family. It is ordered
// with the commands around it, and what it writes becomes visible to the host.
class RawCommands : public NativeCommands {
 public:
  // Ready for recording, until `finish`.
  virtual VkCommandBuffer handle() const = 0;
  // A Dispatch, a Fill, a WriteTimestamp, or a Copy whose sides are both Memory. It is ordered with
  // all before and after it.
  virtual void record(const Command& command) = 0;
  // Binds a dispatch's pipeline, resources and push constants, and leaves the rest to the program.
  virtual void bind(const Dispatch& dispatch) = 0;
  virtual void finish() = 0;
};

std::unique_ptr<RawCommands> begin_raw_commands(Device& device, uint32_t queue);

}  // namespace plait::backend::vulkan
