// What the driver advertises.
#pragma once

#include <string_view>
#include <vector>

#include <CL/cl_ext.h>

#include "device/device_info.hpp"

namespace plait::opencl {

constexpr std::string_view version_text = "OpenCL 3.0 Plait " PLAIT_VERSION;
constexpr cl_version version_number = CL_MAKE_VERSION(3, 0, 0);

constexpr cl_command_queue_properties supported_queue_flags =
    CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

constexpr cl_bitfield updatable_launch_fields =
    CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR |
    CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |
    CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

// In texels, the same on every device.
constexpr size_t longest_image_side = 32768;
constexpr size_t longest_volume_side = 2048;
constexpr size_t longest_image_buffer = size_t{1} << 28;
constexpr size_t most_image_layers = 2048;
constexpr cl_uint most_image_arguments = 128;

cl_device_svm_capabilities svm_capabilities(const DeviceInfo& device);
// `kind` is the query for one kind of unified shared memory.
cl_bitfield unified_memory_capabilities(const DeviceInfo& device, cl_device_info kind);

// Those that every device has.
std::vector<cl_name_version> platform_extensions();
std::vector<cl_name_version> device_extensions(const DeviceInfo& device);

}  // namespace plait::opencl
