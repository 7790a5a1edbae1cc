#pragma once

#include <map>

#include "core/queue.hpp"
#include "kompute/detail/Runtime.hpp"

namespace plait::kompute {

namespace abi = kp::detail;

// A device, and the shaders that have been compiled for it. Whatever the device has made holds on
// to this, since a Vulkan device that was opened or borrowed for one program goes with it.
class Hardware {
 public:
  // For one of the devices that the whole process shares.
  static std::shared_ptr<Hardware> shared(Device& device);

  explicit Hardware(Device& device) : device_(device) {}
  explicit Hardware(std::unique_ptr<Device> device) : owned_(std::move(device)), device_(*owned_) {}
  Hardware(const Hardware&) = delete;
  Hardware& operator=(const Hardware&) = delete;
  ~Hardware();

  Device& device() const { return device_; }
  bool is_vulkan() const { return device_.info().takes_only_shaders; }

  // Managers of a shared device each get queues of their own.
  std::shared_ptr<core::Queue> queue(uint32_t driver_queue);
  // Waits for all of them. Their failures are left for their sequences to report.
  void finish();

  // The code is ready to run.
  std::shared_ptr<core::Variants> shader(std::span<const uint32_t> spirv,
                                         const abi::RawValues& constants);

  // Several threads share a large copy.
  void copy_on_host(const void* from, std::byte* to, uint64_t size);

 private:
  std::shared_ptr<core::Variants> compile(std::span<const uint32_t> spirv,
                                          const abi::RawValues& constants) const;

  const std::unique_ptr<Device> owned_;
  Device& device_;
  std::mutex mutex_;
  std::map<uint32_t, std::shared_ptr<core::Queue>> owned_queues_;
  std::vector<std::weak_ptr<core::Queue>> queues_;
  std::shared_ptr<core::Queue> copier_;
  std::map<Digest, std::shared_ptr<core::Variants>> shaders_;
};

}  // namespace plait::kompute
