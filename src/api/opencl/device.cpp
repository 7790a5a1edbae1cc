#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "base/log.hpp"
#include "core/devices.hpp"

namespace plait::opencl {
namespace {

std::vector<cl_device_id> find_devices() {
  std::vector<cl_device_id> handles;
  try {
    for (const std::unique_ptr<Device>& device : core::devices().devices) {
      handles.push_back(new _cl_device_id(*device));
    }
    for (const auto& [backend, reason] : core::devices().absences) {
      log(LogLevel::Detail, "There is no {} device: {}", backend, reason);
    }
  } catch (const Error& error) {
    log(LogLevel::Warning, "No device can be used: {}", error.what());
  }
  return handles;
}

void get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                    cl_device_id* devices, cl_uint* count) {
  if (platform != nullptr) checked(platform);
  check_id_request(capacity, devices, count);
  if (count != nullptr) *count = 0;  // Some programs read it without looking at the code.
  answer_id_request<cl_device_id>(devices_of_type(type), capacity, devices, count);
}

// Root devices are not counted.
void retain_device(cl_device_id device) {
  if (checked(device).parent.get() != nullptr) retain(device);
}

void release_device(cl_device_id device) {
  if (checked(device).parent.get() != nullptr) release(device);
}

using Properties = std::vector<cl_device_partition_property>;

// The compute units of each part. `copy` gets the list with its final zero.
std::vector<uint32_t> read_partition(const _cl_device_id& device,
                                     const cl_device_partition_property* list, Properties& copy) {
  require(device.is_divisible(), CL_INVALID_VALUE, "{} cannot be divided.", device.info().name);
  require(list != nullptr &&
              (*list == CL_DEVICE_PARTITION_EQUALLY || *list == CL_DEVICE_PARTITION_BY_COUNTS),
          CL_INVALID_VALUE, "A device is divided either equally or by counts.");
  const int64_t units = device.units.count;
  std::vector<uint32_t> counts;
  size_t end = 1;
  if (*list == CL_DEVICE_PARTITION_EQUALLY) {
    const int64_t each = list[end++];
    require(each > 0, CL_INVALID_VALUE, "A sub-device cannot have {} compute units.", each);
    require(each < units,
            each == units ? CL_DEVICE_PARTITION_FAILED : CL_INVALID_DEVICE_PARTITION_COUNT,
            "A sub-device cannot have {} of the {} compute units.", each, units);
    counts.assign(units / each, each);
  } else {
    for (int64_t left = units; list[end++] != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END;
         left -= counts.back()) {
      require(list[end - 1] > 0 && list[end - 1] <= left, CL_INVALID_DEVICE_PARTITION_COUNT,
              "A sub-device cannot have {} compute units, when {} are left.", list[end - 1], left);
      counts.push_back(list[end - 1]);
    }
    require(!counts.empty(), CL_INVALID_DEVICE_PARTITION_COUNT, "The list of counts is empty.");
  }
  // Programs often let the end of the counts end the list too, so no more is read.
  copy.assign(list, list + end);
  copy.push_back(0);
  return counts;
}

void create_sub_devices(cl_device_id device, const cl_device_partition_property* properties,
                        cl_uint capacity, cl_device_id* parts, cl_uint* count) {
  Properties copy;
  const std::vector<uint32_t> counts = read_partition(checked(device), properties, copy);
  require(parts == nullptr || capacity >= counts.size(), CL_INVALID_VALUE,
          "There are {} sub-devices, but room for only {}.", counts.size(), capacity);
  if (count != nullptr) *count = counts.size();
  if (parts == nullptr) return;
  uint32_t first = device->units.first;
  for (const uint32_t units : counts) {
    auto part = std::make_unique<_cl_device_id>(device->core);
    part->units = {std::exchange(first, first + units), units};
    part->parent = Ref(device);
    part->partition = copy;
    *parts++ = part.release();
  }
}

void get_host_timer(cl_device_id device, cl_ulong* host_time) {
  checked(device);
  require(host_time != nullptr, CL_INVALID_VALUE, "The place for the host's time is null.");
  *host_time = core::now_nanoseconds();
}

// Devices report their times on the host's clock.
void get_device_and_host_timer(cl_device_id device, cl_ulong* device_time, cl_ulong* host_time) {
  get_host_timer(device, host_time);
  require(device_time != nullptr, CL_INVALID_VALUE, "The place for the device's time is null.");
  *device_time = *host_time;
}

}  // namespace

std::span<const cl_device_id> all_devices() {
  // Never destroyed: users' static destructors may need it.
  static const auto& devices = *new std::vector(find_devices());
  return devices;
}

std::vector<cl_device_id> devices_of_type(cl_device_type type) {
  constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                   CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                   CL_DEVICE_TYPE_CUSTOM;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0), CL_INVALID_DEVICE_TYPE,
          "{:#x} is not a device type.", type);
  std::vector<cl_device_id> found;
  for (cl_device_id device : all_devices()) {
    const bool is_default = device == all_devices().front();
    if ((type & (device->type() | (is_default ? CL_DEVICE_TYPE_DEFAULT : 0))) != 0) {
      found.push_back(device);
    }
  }
  require(!found.empty(), CL_DEVICE_NOT_FOUND,
          "There is no device of type {:#x}; 'plait info' lists those there are.", type);
  return found;
}

cl_device_id require_among(cl_device_id device, std::span<const cl_device_id> devices,
                           std::string_view owner) {
  for (cl_device_id whole = device; is_valid(whole); whole = whole->parent.get()) {
    if (std::ranges::find(devices, whole) != devices.end()) return whole;
  }
  refuse(CL_INVALID_DEVICE, "The handle {} is not a device of the {}.", fmt::ptr(device), owner);
}

void add_device_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clGetDeviceIDs, get_device_ids);
  PLAIT_ENTRY(clCreateSubDevices, create_sub_devices);
  PLAIT_ENTRY(clRetainDevice, retain_device);
  PLAIT_ENTRY(clReleaseDevice, release_device);
  PLAIT_ENTRY(clRetainDeviceEXT, retain_device);
  PLAIT_ENTRY(clReleaseDeviceEXT, release_device);
  PLAIT_ENTRY(clGetHostTimer, get_host_timer);
  PLAIT_ENTRY(clGetDeviceAndHostTimer, get_device_and_host_timer);
}

}  // namespace plait::opencl
