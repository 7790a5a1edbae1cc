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
void retain_or_release_device(cl_device_id device) {
  checked(device);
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

void require_among(cl_device_id device, std::span<const cl_device_id> devices,
                   std::string_view owner) {
  require(std::ranges::find(devices, device) != devices.end(), CL_INVALID_DEVICE,
          "The handle {} is not a device of the {}.", fmt::ptr(device), owner);
}

void add_device_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clGetDeviceIDs, get_device_ids);
  PLAIT_ENTRY(clRetainDevice, retain_or_release_device);
  PLAIT_ENTRY(clReleaseDevice, retain_or_release_device);
  PLAIT_ENTRY(clRetainDeviceEXT, retain_or_release_device);
  PLAIT_ENTRY(clReleaseDeviceEXT, retain_or_release_device);
  PLAIT_ENTRY(clGetHostTimer, get_host_timer);
  PLAIT_ENTRY(clGetDeviceAndHostTimer, get_device_and_host_timer);
}

}  // namespace plait::opencl
