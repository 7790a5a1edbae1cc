// Opens and borrows devices for managers.
#include <numeric>

#include "api/kompute/commands.hpp"
#include "api/kompute/stand_ins.hpp"
#include "base/log.hpp"
#include "core/devices.hpp"

namespace plait::kompute {
namespace {

namespace vulkan = backend::vulkan;

void check_queue_index(uint32_t queue, size_t queues) {
  if (queue < queues) return;
  fail(
      ErrorKind::InvalidArgument,
      "The queue index is {}, but the manager has {} queue(s): one for each of its family indices.",
      queue, queues);
}

class OpenedRuntime final : public abi::Runtime {
 public:
  OpenedRuntime(std::shared_ptr<Hardware> hardware, std::span<const uint32_t> driver_queues)
      : hardware_(std::move(hardware)) {
    for (const uint32_t index : driver_queues) queues_.push_back(hardware_->queue(index));
  }

  std::shared_ptr<abi::Storage> make_storage(const abi::Layout& layout) override {
    return std::make_shared<Storage>(hardware_, layout);
  }

  std::unique_ptr<abi::Commands> make_commands(uint32_t queue, uint32_t timed_operations) override {
    check_queue_index(queue, queues_.size());
    return std::make_unique<Commands>(hardware_, queues_[queue], timed_operations);
  }

  void describe(VkPhysicalDeviceProperties& properties) const override {
    const Device& device = hardware_->device();
    properties =
        hardware_->is_vulkan() ? vulkan::properties_of(device) : properties_for(device.info());
  }

  VkInstance instance(bool accepts_stand_ins) const override {
    if (hardware_->is_vulkan()) return vulkan::handles_of(hardware_->device()).instance;
    if (accepts_stand_ins && are_stand_ins_safe()) return stand_in_instance();
    fail(ErrorKind::Unsupported,
         "The manager has no Vulkan instance, since it runs on {}. PLAIT_DEVICES=vulkan gives it "
         "one.",
         hardware_->device().info().name);
  }

 private:
  const std::shared_ptr<Hardware> hardware_;
  std::vector<std::shared_ptr<core::Queue>> queues_;
};

Device& find_device(uint32_t index) {
  if (Device* device = core::shader_device(index)) return *device;
  std::string reasons;
  for (const backend::Discovery* found : {&core::devices(), &core::shader_only_devices()}) {
    for (const auto& [backend, reason] : found->absences) {
      reasons += fmt::format(" No device of '{}': {}", backend, reason);
    }
  }
  fail(ErrorKind::InvalidArgument, "The device index is {}, but there are {} device(s).{}", index,
       core::shader_devices().size(), reasons);
}

// A program may destroy its device before the manager, so this holds nothing that the device made.
class BorrowedRuntime final : public abi::Runtime {
 public:
  BorrowedRuntime(vulkan::DeviceHandles handles, const vulkan::QueueHandle& queue)
      : handles_(std::move(handles)), queue_(queue) {}

  std::shared_ptr<abi::Storage> make_storage(const abi::Layout& layout) override {
    return std::make_shared<Storage>(hardware(), layout);
  }

  std::unique_ptr<abi::Commands> make_commands(uint32_t queue, uint32_t timed_operations) override {
    if (queue_.queue == VK_NULL_HANDLE) {
      fail(ErrorKind::InvalidArgument,
           "A sequence on the program's own device needs a queue: pass one, and its family index, "
           "to the constructor of the manager or of the sequence.");
    }
    check_queue_index(queue, 1);
    const std::shared_ptr<Hardware> shared = hardware();
    return std::make_unique<Commands>(
        shared, shared->queue(vulkan::add_queue(shared->device(), queue_)), timed_operations);
  }

  void describe(VkPhysicalDeviceProperties& properties) const override {
    properties = vulkan::properties_of(hardware()->device());
  }

  VkInstance instance(bool /*accepts_stand_ins*/) const override { return handles_.instance; }

 private:
  // All objects on one device share it, for as long as any of them exists.
  std::shared_ptr<Hardware> hardware() const {
    static std::mutex mutex;
    static auto& borrowed = *new std::map<VkDevice, std::weak_ptr<Hardware>>;
    const std::scoped_lock lock(mutex);
    std::erase_if(borrowed, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Hardware> found = borrowed[handles_.device].lock();
    if (!found) {
      borrowed[handles_.device] = found = std::make_shared<Hardware>(vulkan::borrow(handles_));
    }
    return found;
  }

  const vulkan::DeviceHandles handles_;
  const vulkan::QueueHandle queue_;
};

}  // namespace
}  // namespace plait::kompute

namespace kp::detail {

using namespace plait;
using kompute::Hardware;

std::shared_ptr<Runtime> open_runtime(uint32_t device, const std::vector<uint32_t>& families,
                                      const std::vector<std::string>& extensions) {
  std::shared_ptr<Hardware> hardware = Hardware::shared(kompute::find_device(device));
  std::vector<uint32_t> queues(std::max<size_t>(families.size(), 1));
  if (!hardware->is_vulkan()) {
    for (const std::string& extension : extensions) {
      log(LogLevel::Detail, "The extension {} is ignored on {}.", extension,
          hardware->device().info().name);
    }
  } else if (!families.empty() || !extensions.empty()) {
    hardware = std::make_shared<Hardware>(
        backend::vulkan::open_again(hardware->device(), families, extensions));
    std::iota(queues.begin(), queues.end(), 0);
  }
  return std::make_shared<kompute::OpenedRuntime>(std::move(hardware), queues);
}

std::shared_ptr<Runtime> borrow_runtime(VkInstance instance, VkPhysicalDevice physical_device,
                                        VkDevice device, VkQueue queue, uint32_t family) {
  if (physical_device == VK_NULL_HANDLE || kompute::is_stand_in(physical_device) ||
      device == VK_NULL_HANDLE) {
    fail(ErrorKind::InvalidArgument,
         "To be borrowed, the physical device and the device must both be Vulkan's own handles.");
  }
  return std::make_shared<kompute::BorrowedRuntime>(
      backend::vulkan::DeviceHandles{instance, physical_device, device},
      backend::vulkan::QueueHandle{queue, family});
}

}  // namespace kp::detail
