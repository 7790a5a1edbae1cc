// Setting a kernel's arguments.
#pragma once

#include "api/opencl/objects.hpp"

namespace plait::opencl {

const Parameter& checked_parameter(const core::Kernel& kernel, cl_uint index);

// As clSetKernelArg.
void set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value);

}  // namespace plait::opencl
