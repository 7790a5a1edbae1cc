#include "api/kompute/hardware.hpp"

#include <cstring>

#include "base/log.hpp"
#include "compiler/shader.hpp"

namespace plait::kompute {
namespace {

// Beyond this many, those that no algorithm uses are left to the disk cache.
constexpr size_t shaders_to_keep = 1024;
constexpr uint64_t smallest_shared_copy = 1 << 20;

std::vector<Specialization> split(const abi::RawValues& constants) {
  std::vector<Specialization> parts;
  for (ByteView rest = text_bytes(constants.bytes); !rest.empty();) {
    const ByteView value = rest.first(constants.element_bytes);
    parts.push_back({static_cast<uint32_t>(parts.size()), {value.begin(), value.end()}});
    rest = rest.subspan(value.size());
  }
  return parts;
}

void check_limits(const KernelInfo& kernel, const DeviceInfo& device) {
  const Size3& size = kernel.required_local_size.value();
  if (volume(size) > device.max_group_items ||
      !std::ranges::equal(size, device.max_local_size, std::less_equal())) {
    fail(ErrorKind::OutOfResources,
         "The shader's local size is {}, but {} allows at most {}, and {} invocations in all.",
         fmt::join(size, " x "), device.name, fmt::join(device.max_local_size, " x "),
         device.max_group_items);
  }
  if (kernel.static_local_bytes > device.local_memory_bytes) {
    fail(ErrorKind::OutOfResources, "The shader has {} bytes of shared memory, but {} allows {}.",
         kernel.static_local_bytes, device.name, device.local_memory_bytes);
  }
}

}  // namespace

std::shared_ptr<Hardware> Hardware::shared(Device& device) {
  static std::mutex mutex;
  // Like the devices, these last until the process ends.
  static auto& all = *new std::map<Device*, std::shared_ptr<Hardware>>;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Hardware>& hardware = all[&device];
  if (!hardware) hardware = std::make_shared<Hardware>(device);
  return hardware;
}

Hardware::~Hardware() {
  for (const auto& [index, queue] : owned_queues_) queue->close();
}

std::shared_ptr<core::Queue> Hardware::queue(uint32_t driver_queue) {
  const std::scoped_lock lock(mutex_);
  if (owned_queues_.contains(driver_queue)) return owned_queues_[driver_queue];
  auto queue = core::Queue::create(device_, {.driver_queue = driver_queue});
  if (owned_) owned_queues_[driver_queue] = queue;
  std::erase_if(queues_, [](const auto& other) { return other.expired(); });
  queues_.push_back(queue);
  return queue;
}

void Hardware::finish() {
  std::unique_lock lock(mutex_);
  const std::vector<std::weak_ptr<core::Queue>> queues = queues_;
  lock.unlock();
  for (const std::weak_ptr<core::Queue>& weak : queues) {
    try {
      if (const std::shared_ptr<core::Queue> queue = weak.lock()) queue->finish();
    } catch (const Error& error) {
      log(LogLevel::FailedCall, "A queue has failed: {}", error.what());
    }
  }
}

std::shared_ptr<core::Variants> Hardware::shader(std::span<const uint32_t> spirv,
                                                 const abi::RawValues& constants) {
  const Digest key =
      Digest::of(std::as_bytes(spirv)).with(constants.bytes).with(constants.element_bytes);
  std::unique_lock lock(mutex_);
  if (const auto found = shaders_.find(key); found != shaders_.end()) return found->second;
  lock.unlock();
  std::shared_ptr<core::Variants> code = compile(spirv, constants);
  lock.lock();
  if (shaders_.size() >= shaders_to_keep) {
    std::erase_if(shaders_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  return shaders_.try_emplace(key, std::move(code)).first->second;
}

std::shared_ptr<core::Variants> Hardware::compile(std::span<const uint32_t> spirv,
                                                  const abi::RawValues& constants) const {
  using enum compiler::ShaderUse;
  const std::shared_ptr<const Module> module =
      compiler::build_shader(spirv, split(constants), is_vulkan() ? Forward : Compile);
  check_limits(module->kernels.front(), device_.info());
  std::shared_ptr<core::Variants> code = core::Program(device_, module).find_kernel("main");
  const uint64_t invocations = volume(code->kernel().required_local_size.value());
  if (const uint64_t most = code->code_info().max_group_items; invocations > most) {
    fail(ErrorKind::OutOfResources,
         "The shader has {} invocations in a group, but {} has registers for only {} of them.",
         invocations, device_.info().name, most);
  }
  return code;
}

void Hardware::copy_on_host(const void* from, std::byte* to, uint64_t size) {
  // A borrowed device may have no queue.
  if (size < smallest_shared_copy || owned_) {
    std::memcpy(to, from, size);
    return;
  }
  std::unique_lock lock(mutex_);
  if (!copier_) copier_ = core::Queue::create(device_);
  lock.unlock();
  copier_->copy({.host = static_cast<std::byte*>(const_cast<void*>(from))}, {.host = to},
                {size, 1, 1}, {.blocking = true});
}

}  // namespace plait::kompute
