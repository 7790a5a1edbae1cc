// Setting a kernel's arguments.
#pragma once

#include "api/opencl/objects.hpp"

namespace plait::opencl {

const Parameter& checked_parameter(const core::Kernel& kernel, cl_uint index);

// Refuses arguments that could not be launched.
void require_arguments(const core::Kernel& kernel, const Device& device);

// As clSetKernelArg.
void set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value);
// As clSetKernelArgSVMPointer.
void set_pointer_argument(cl_kernel handle, cl_uint index, const void* pointer);
// As clSetKernelExecInfo.
void set_execution_info(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void* value);

}  // namespace plait::opencl
