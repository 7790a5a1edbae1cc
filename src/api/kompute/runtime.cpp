// Opens and borrows devices for managers.
#include <numeric>

#include "api/kompute/commands.hpp"
#include "api/kompute/stand_ins.hpp"
#include "base/log.hpp"
#include "core/devices.hpp"

namespace plait::kompute {
namespace {

namespace vulkan = backend::vulkan;

class Runtime final : public abi::Runtime {
 public:
  Runtime(std::shared_ptr<Hardware> hardware, std::span<const uint32_t> driver_queues,
          VkInstance borrowed_instance = VK_NULL_HANDLE)
      : hardware_(std::move(hardware)), borrowed_instance_(borrowed_instance) {
    for (const uint32_t index : driver_queues) queues_.push_back(hardware_->queue(index));
  }

  std::shared_ptr<abi::Storage> make_storage(const abi::Layout& layout) override {
    return std::make_shared<Storage>(hardware_, layout);
  }

  std::unique_ptr<abi::Commands> make_commands(uint32_t queue, uint32_t timed_operations) override {
    if (queues_.empty()) {
      fail(ErrorKind::InvalidArgument,
           "A sequence on the program's own device needs a queue: pass one, and its family index, "
           "to the constructor of the manager or of the sequence.");
    }
    if (queue >= queues_.size()) {
      fail(ErrorKind::InvalidArgument,
           "The queue index is {}, but the manager has {} queue(s): one for each of its family "
           "indices.",
           queue, queues_.size());
    }
    return std::make_unique<Commands>(hardware_, queues_[queue], timed_operations);
  }

  void describe(VkPhysicalDeviceProperties& properties) const override {
    const Device& device = hardware_->device();
    properties =
        hardware_->is_vulkan() ? vulkan::properties_of(device) : properties_for(device.info());
  }

  VkInstance instance(bool accepts_stand_ins) const override {
    if (borrowed_instance_ != VK_NULL_HANDLE) return borrowed_instance_;
    if (hardware_->is_vulkan()) return vulkan::handles_of(hardware_->device()).instance;
    if (accepts_stand_ins && are_stand_ins_safe()) return stand_in_instance();
    fail(ErrorKind::Unsupported,
         "The manager has no Vulkan instance, since it runs on {}. PLAIT_DEVICES=vulkan gives it "
         "one.",
         hardware_->device().info().name);
  }

 private:
  const std::shared_ptr<Hardware> hardware_;
  VkInstance borrowed_instance_;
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

// All objects on one device of the program's share one Hardware, for as long as any exists.
std::shared_ptr<Hardware> borrow_hardware(const vulkan::DeviceHandles& handles) {
  static std::mutex mutex;
  static auto& borrowed = *new std::map<VkDevice, std::weak_ptr<Hardware>>;
  const std::scoped_lock lock(mutex);
  std::erase_if(borrowed, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Hardware> hardware = borrowed[handles.device].lock();
  if (!hardware) {
    borrowed[handles.device] = hardware = std::make_shared<Hardware>(vulkan::borrow(handles));
  }
  return hardware;
}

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
  return std::make_shared<kompute::Runtime>(std::move(hardware), queues);
}

std::shared_ptr<Runtime> borrow_runtime(VkInstance instance, VkPhysicalDevice physical_device,
                                        VkDevice device, VkQueue queue, uint32_t family) {
  if (physical_device == VK_NULL_HANDLE || kompute::is_stand_in(physical_device) ||
      device == VK_NULL_HANDLE) {
    fail(ErrorKind::InvalidArgument,
         "To be borrowed, the physical device and the device must both be Vulkan's own handles.");
  }
  std::shared_ptr<Hardware> hardware =
      kompute::borrow_hardware({instance, physical_device, device});
  std::vector<uint32_t> queues;
  if (queue != VK_NULL_HANDLE) {
    queues.push_back(backend::vulkan::add_queue(hardware->device(), {queue, family}));
  }
  return std::make_shared<kompute::Runtime>(std::move(hardware), queues, instance);
}

}  // namespace kp::detail
