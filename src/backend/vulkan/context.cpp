#include "backend/vulkan/context.hpp"

#include "base/log.hpp"

namespace plait::backend::vulkan {
namespace {

std::vector<const char*> choose_extensions(const Adapter& adapter, const Features& features,
                                           std::span<const std::string> wanted) {
  std::vector<const char*> names = features.extensions();
  for (const std::string& name : wanted) {
    if (!adapter.extensions.contains(name)) {
      log(LogLevel::Warning, "{} lacks the extension {}.", adapter.info.name, name);
    } else if (std::ranges::count(names, name) == 0) {
      names.push_back(name.c_str());
    }
  }
  return names;
}

}  // namespace

Context::Context(const Adapter& adapter, std::span<const uint32_t> families,
                 std::span<const std::string> extensions)
    : adapter_(adapter),
      features_(std::make_unique<Features>(adapter)),
      commands_(adapter.families.size()) {
  const std::vector<float> priorities(families.size(), 1);
  std::vector<VkDeviceQueueCreateInfo> queues;
  for (const uint32_t family : std::set(families.begin(), families.end())) {
    families_.push_back(family);
    queues.push_back({.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                      .queueFamilyIndex = family,
                      .queueCount = std::min<uint32_t>(std::ranges::count(families, family),
                                                       adapter.families[family].queueCount),
                      .pQueuePriorities = priorities.data()});
  }
  const std::vector<const char*> names = choose_extensions(adapter, *features_, extensions);
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features_->chain(),
                                .queueCreateInfoCount = static_cast<uint32_t>(queues.size()),
                                .pQueueCreateInfos = queues.data(),
                                .enabledExtensionCount = static_cast<uint32_t>(names.size()),
                                .ppEnabledExtensionNames = names.data()};
  check(vk().vkCreateDevice(adapter.handle, &info, nullptr, &device_), "open " + adapter.info.name);
  owned_device_.reset(device_);

  std::map<uint32_t, uint32_t> taken;
  for (const uint32_t family : families) {
    QueueHandle handle{.family = family};
    vk().vkGetDeviceQueue(device_, family, taken[family]++ % adapter.families[family].queueCount,
                          &handle.queue);
    append_queue(handle);
  }
}

Context::Context(const Adapter& adapter, const DeviceHandles& borrowed)
    : adapter_(adapter),
      device_(borrowed.device),
      families_(adapter.compute_families()),
      commands_(adapter.families.size()) {
  for (const QueueHandle& handle : borrowed.queues) append_queue(handle);
}

Queue& Context::queue(uint32_t number) {
  const std::scoped_lock lock(mutex_);
  if (number >= queues_.size()) {
    fail(ErrorKind::InvalidArgument, "There is no queue {}: the Vulkan device has {}.", number,
         queues_.size());
  }
  return *queues_[number];
}

std::vector<QueueHandle> Context::queues() const {
  const std::scoped_lock lock(mutex_);
  std::vector<QueueHandle> handles;
  handles.reserve(queues_.size());
  for (const std::shared_ptr<Queue>& queue : queues_) handles.push_back(queue->handle);
  return handles;
}

uint32_t Context::add_queue(const QueueHandle& handle) {
  const std::scoped_lock lock(mutex_);
  const uint32_t number = number_of(handle);
  if (number == queues_.size()) append_queue(handle);
  return number;
}

uint32_t Context::number_of(const QueueHandle& handle) const {
  const auto is_it = [&](const auto& queue) { return queue->handle.queue == handle.queue; };
  return std::ranges::find_if(queues_, is_it) - queues_.begin();
}

void Context::append_queue(const QueueHandle& handle) {
  adapter_.check_family(handle.family);
  const uint32_t known = number_of(handle);
  queues_.push_back(known < queues_.size() ? queues_[known] : std::make_shared<Queue>(handle));
}

std::shared_ptr<PooledCommands> Context::begin_commands(uint32_t family,
                                                        VkCommandBufferUsageFlags usage) {
  constexpr std::string_view action = "begin a command buffer";
  std::shared_ptr<PooledCommands> commands = commands_[family].take([&] {
    PooledCommands made{create(
        device_, vk().vkCreateCommandPool, vk().vkDestroyCommandPool,
        {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family}, action)};
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = made.pool.get(),
                                           .commandBufferCount = 1};
    check(vk().vkAllocateCommandBuffers(device_, &info, &made.handle), action);
    return made;
  });
  check(vk().vkResetCommandPool(device_, commands->pool.get(), 0), action);
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = usage};
  check(vk().vkBeginCommandBuffer(commands->handle, &info), action);
  return commands;
}

Fence Context::submit(Queue& queue, std::span<const VkCommandBuffer> commands) {
  constexpr std::string_view action = "submit commands";
  Fence fence = fences_.take([&] {
    return create(device_, vk().vkCreateFence, vk().vkDestroyFence,
                  {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, action);
  });
  VkFence handle = fence->get();
  check(vk().vkResetFences(device_, 1, &handle), action);
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = static_cast<uint32_t>(commands.size()),
                          .pCommandBuffers = commands.data()};
  const std::scoped_lock lock(queue.mutex);
  check(vk().vkQueueSubmit(queue.handle.queue, 1, &info, handle), action);
  return fence;
}

void Context::run_now(const std::function<void(VkCommandBuffer)>& record) {
  Queue& first = queue(0);
  const auto commands =
      begin_commands(first.handle.family, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
  record(commands->handle);
  check(vk().vkEndCommandBuffer(commands->handle), "end a command buffer");
  const Fence fence = submit(first, {&commands->handle, 1});
  VkFence handle = fence->get();
  check(vk().vkWaitForFences(device_, 1, &handle, VK_TRUE, UINT64_MAX), "run a command");
}

}  // namespace plait::backend::vulkan
