#include "backend/vulkan/vulkan_device.hpp"

#include "backend/common/gpu_stream.hpp"
#include "backend/vulkan/saved_commands.hpp"
#include "backend/vulkan/vulkan_channel.hpp"
#include "backend/vulkan/vulkan_code.hpp"

namespace plait::backend::vulkan {
namespace {

class VulkanDevice final : public Device {
 public:
  explicit VulkanDevice(Adapter adapter) : adapter_(std::move(adapter)) {}

  const Adapter& adapter() const { return adapter_; }

  // Takes what a Context takes. Only the first call has an effect.
  Gpu& open(const auto&... arguments) {
    const std::scoped_lock lock(mutex_);
    if (!gpu_) gpu_.emplace(adapter_, arguments...);
    gpu_->mark().refuse_if_inherited();
    return *gpu_;
  }

  Gpu& gpu() { return open(std::span(&usual_family_, 1), std::span<const std::string>()); }

  const DeviceInfo& info() const override { return adapter_.info; }

  std::unique_ptr<Memory> allocate(uint64_t size, MemoryKind kind) override {
    return gpu().pool(kind).allocate(size);
  }

  std::unique_ptr<Memory> allocate_image(const ImageShape& shape) override {
    return gpu().pool(MemoryKind::Device).allocate_image(shape);
  }

  std::unique_ptr<Memory> adopt(std::span<std::byte> /*host*/) override { return nullptr; }

  std::unique_ptr<Code> load(const Module& module, size_t /*kernel*/,
                             const LaunchFacts& /*facts*/) override {
    return std::make_unique<VulkanCode>(gpu().context(), module);
  }

  std::unique_ptr<Stream> make_stream() override { return make_stream_on(0); }

  std::unique_ptr<Stream> make_stream_on(uint32_t queue) override {
    return std::make_unique<GpuStream>(std::make_unique<VulkanChannel>(gpu(), queue));
  }

  std::unique_ptr<Timestamp> make_timestamp() override { return gpu().clock().make_timestamp(); }

  std::unique_ptr<Recording> prepare(std::span<const Command> commands) override {
    return std::make_unique<GpuRecording>(gpu(), commands);
  }

 private:
  const Adapter adapter_;
  const uint32_t usual_family_ = adapter_.compute_families().at(0);
  std::mutex mutex_;
  std::optional<Gpu> gpu_;
};

Gpu& gpu_of(Device& device) {
  return static_cast<VulkanDevice&>(device).gpu();
}

const Adapter& adapter_of(const Device& device) {
  return static_cast<const VulkanDevice&>(device).adapter();
}

}  // namespace

std::vector<std::unique_ptr<Device>> find_devices() {
  std::vector<std::unique_ptr<Device>> devices;
  for (Adapter& adapter : find_adapters()) {
    devices.push_back(std::make_unique<VulkanDevice>(std::move(adapter)));
  }
  return devices;
}

DeviceHandles handles_of(Device& device) {
  const Context& context = gpu_of(device).context();
  return {context.adapter().instance, context.adapter().handle, context.device(), context.queues()};
}

VkPhysicalDeviceProperties properties_of(const Device& device) {
  return adapter_of(device).properties;
}

VkPhysicalDevice physical_device_of(const Device& device) {
  return adapter_of(device).handle;
}

VkBuffer buffer_of(const Memory& memory) {
  return resource_of(memory).buffer.get();
}

VkImage image_of(const Memory& memory) {
  return resource_of(memory).image.get();
}

VkImageView view_of(const Memory& memory) {
  return resource_of(memory).view.get();
}

std::unique_ptr<Device> open_again(const Device& device, std::span<const uint32_t> families,
                                   std::span<const std::string> extensions) {
  const Adapter& adapter = adapter_of(device);
  for (const uint32_t family : families) adapter.check_family(family);
  const std::vector<uint32_t> usable = adapter.compute_families();
  auto opened = std::make_unique<VulkanDevice>(adapter);
  opened->open(families.empty() ? std::span(usable).first(1) : families, extensions);
  return opened;
}

std::unique_ptr<Device> borrow(const DeviceHandles& handles) {
  if (handles.physical_device == VK_NULL_HANDLE || handles.device == VK_NULL_HANDLE) {
    fail(ErrorKind::InvalidArgument,
         "The Vulkan device to borrow, or its physical device, is null.");
  }
  auto borrowed =
      std::make_unique<VulkanDevice>(Adapter(handles.instance, handles.physical_device));
  borrowed->open(handles);
  return borrowed;
}

uint32_t add_queue(Device& device, const QueueHandle& queue) {
  return gpu_of(device).context().add_queue(queue);
}

std::unique_ptr<RawCommands> begin_raw_commands(Device& device, uint32_t queue) {
  Gpu& gpu = gpu_of(device);
  return begin_raw_commands(gpu, gpu.context().queue(queue).handle.family);
}

}  // namespace plait::backend::vulkan
