// What the driver advertises.
#pragma once

#include <string_view>
#include <vector>

#include <CL/cl.h>

#include "device/device_info.hpp"

namespace plait::opencl {

constexpr std::string_view version_text = "OpenCL 3.0 Plait " PLAIT_VERSION;
constexpr cl_version version_number = CL_MAKE_VERSION(3, 0, 0);

constexpr cl_command_queue_properties supported_queue_flags =
    CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

// Those that every device has.
std::vector<cl_name_version> platform_extensions();
std::vector<cl_name_version> device_extensions(const DeviceInfo& device);

}  // namespace plait::opencl
