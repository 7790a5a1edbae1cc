#include "backend/vulkan/adapter.hpp"

#include <cstring>

namespace plait::backend::vulkan {
namespace {

VkInstance create_instance() {
  const auto offered = enumerate<VkExtensionProperties>([](uint32_t* count, auto items) {
    vk().vkEnumerateInstanceExtensionProperties(nullptr, count, items);
  });
  // With this, a program can name objects and receive the messages of validation layers.
  const char* const debug_utils = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const bool has_debug_utils = std::ranges::any_of(offered, [&](const VkExtensionProperties& it) {
    return std::string_view(it.extensionName) == debug_utils;
  });
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "Plait",
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledExtensionCount = has_debug_utils ? 1U : 0U,
                                  .ppEnabledExtensionNames = &debug_utils};
  VkInstance instance = VK_NULL_HANDLE;
  check(vk().vkCreateInstance(&info, nullptr, &instance), "start");
  return instance;
}

std::string vendor_name(uint32_t id) {
  static const std::map<uint32_t, std::string> names{
      {0x1002, "AMD"},   {0x1010, "Imagination"},    {0x10de, "NVIDIA Corporation"},
      {0x13b5, "Arm"},   {0x14e4, "Broadcom"},       {0x5143, "Qualcomm"},
      {0x8086, "Intel"}, {VK_VENDOR_ID_MESA, "Mesa"}};
  return names.contains(id) ? names.at(id) : fmt::format("{:#x}", id);
}

DeviceInfo describe(const Adapter& adapter) {
  const VkPhysicalDeviceLimits& limits = adapter.limits();
  uint64_t memory = 0;
  for (const VkMemoryHeap& heap :
       std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) memory = std::max(memory, heap.size);
  }
  const bool is_cpu = adapter.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  return {.backend = "vulkan",
          .kind = is_cpu ? DeviceKind::Cpu : DeviceKind::Gpu,
          .name = adapter.properties.deviceName,
          .vendor = vendor_name(adapter.properties.vendorID),
          .vendor_id = adapter.properties.vendorID,
          .max_group_items = limits.maxComputeWorkGroupInvocations,
          .max_local_size = {limits.maxComputeWorkGroupSize[0], limits.maxComputeWorkGroupSize[1],
                             limits.maxComputeWorkGroupSize[2]},
          .max_argument_bytes = limits.maxPushConstantsSize,
          .memory_bytes = memory,
          .max_allocation_bytes = memory,
          .local_memory_bytes = limits.maxComputeSharedMemorySize,
          .takes_only_shaders = true};
}

void add_vulkan_1_1_properties(Adapter& adapter) {
  VkPhysicalDeviceMaintenance3Properties sizes{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties sub_groups{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, .pNext = &sizes};
  VkPhysicalDeviceIDProperties id{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES,
                                  .pNext = &sub_groups};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                  .pNext = &id};
  vk().vkGetPhysicalDeviceProperties2(adapter.handle, &all);
  DeviceInfo& info = adapter.info;
  std::memcpy(info.uuid.data(), id.deviceUUID, info.uuid.size());
  info.simd_lanes = sub_groups.subgroupSize;
  info.max_allocation_bytes = std::min(info.memory_bytes, sizes.maxMemoryAllocationSize);
  adapter.sub_group_operations = sub_groups.supportedOperations;
}

}  // namespace

Adapter::Adapter(VkInstance instance, VkPhysicalDevice handle)
    : instance(instance), handle(handle) {
  vk().vkGetPhysicalDeviceProperties(handle, &properties);
  vk().vkGetPhysicalDeviceMemoryProperties(handle, &memory);
  families = enumerate<VkQueueFamilyProperties>([&](uint32_t* count, auto items) {
    vk().vkGetPhysicalDeviceQueueFamilyProperties(handle, count, items);
  });
  for (const auto& extension : enumerate<VkExtensionProperties>([&](uint32_t* count, auto items) {
         vk().vkEnumerateDeviceExtensionProperties(handle, nullptr, count, items);
       })) {
    extensions.emplace(extension.extensionName);
  }
  info = describe(*this);
}

std::vector<uint32_t> Adapter::compute_families() const {
  std::vector<uint32_t> found;
  for (uint32_t family = 0; family < families.size(); ++family) {
    if ((families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) found.push_back(family);
  }
  return found;
}

void Adapter::check_family(uint32_t family) const {
  const std::vector<uint32_t> usable = compute_families();
  if (std::ranges::count(usable, family) != 0) return;
  fail(ErrorKind::InvalidArgument, "Queue family {} is not among those of {} that can compute: {}.",
       family, info.name, fmt::join(usable, ", "));
}

void Adapter::check_limit(std::string_view what, uint64_t needed, uint64_t limit) const {
  if (needed <= limit) return;
  fail(ErrorKind::OutOfResources, "The shader needs {} {}, but the limit of {} is {}.", needed,
       what, info.name, limit);
}

std::vector<Adapter> find_adapters() {
  static VkInstance instance = create_instance();
  std::vector<Adapter> adapters;
  std::string reason = "The Vulkan drivers found no device.";
  for (VkPhysicalDevice handle : enumerate<VkPhysicalDevice>([](uint32_t* count, auto items) {
         vk().vkEnumeratePhysicalDevices(instance, count, items);
       })) {
    Adapter adapter(instance, handle);
    if (adapter.properties.apiVersion < VK_API_VERSION_1_1 || adapter.compute_families().empty()) {
      reason = fmt::format("{} lacks Vulkan 1.1 or a queue that can compute.", adapter.info.name);
      continue;
    }
    add_vulkan_1_1_properties(adapter);
    const auto is_cpu = [](const Adapter& it) { return it.info.kind == DeviceKind::Cpu; };
    const auto place = is_cpu(adapter) ? adapters.end() : std::ranges::find_if(adapters, is_cpu);
    adapters.insert(place, std::move(adapter));
  }
  if (adapters.empty()) throw Error(ErrorKind::Unsupported, reason);
  return adapters;
}

}  // namespace plait::backend::vulkan
