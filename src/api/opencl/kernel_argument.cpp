#include "api/opencl/kernel_argument.hpp"

#include <cstring>

#include "api/opencl/entry.hpp"
#include "api/opencl/newer_names.hpp"

namespace plait::opencl {
namespace {

// One argument of a kernel, while it is being set.
class Argument {
 public:
  Argument(_cl_kernel& kernel, cl_uint index)
      : kernel_(kernel), index_(index), parameter_(checked_parameter(kernel.core, index)) {
    // After a failure, a launch is refused rather than run with the old value.
    kernel.core.unset(index);
    if (kernel.defined) kernel.defined->unset(index);
  }

  void set(size_t size, const void* value) {
    if (kernel_.defined && kernel_.defined->is_factor(index_)) {
      return kernel_.defined->set_factor(index_, size, value);
    }
    if (parameter_.kind == ParameterKind::Local) {
      expect(value == nullptr, CL_INVALID_ARG_VALUE, "is local memory, so its value must be null");
      expect(size != 0, CL_INVALID_ARG_SIZE, "is local memory, whose size cannot be 0");
      return kernel_.core.set_local_size(index_, size);
    }
    require(size == parameter_.size, CL_INVALID_ARG_SIZE,
            "Argument {} ('{}') of the kernel '{}' takes {} bytes, but was given {}.", index_,
            parameter_.name, kernel_.core.info().name, parameter_.size, size);
    if (parameter_.image) return set_image(handle_at<cl_mem>(value));
    if (parameter_.is_sampler) return set_sampler(handle_at<cl_sampler>(value));
    if (parameter_.kind == ParameterKind::Buffer) return set_buffer(handle_at<cl_mem>(value));
    expect(value != nullptr, CL_INVALID_ARG_VALUE, "needs a value, but the pointer to it is null");
    kernel_.core.set_value(index_, {static_cast<const std::byte*>(value), size});
  }

  void set_pointer(uint64_t address, const AddressMap& known, cl_int code) {
    expect(parameter_.kind == ParameterKind::Buffer && !parameter_.image && !kernel_.defined, code,
           "cannot be a pointer to global memory");
    Allocation allocation = known.find(address);
    if (!allocation.buffer) allocation = known.find(address - 1);  // It may point to the end.
    kernel_.core.set_pointer(index_, address, allocation.buffer, address - allocation.address);
  }

 private:
  template <typename T>
  static T handle_at(const void* value) {
    T handle = nullptr;
    if (value != nullptr) std::memcpy(&handle, value, sizeof handle);
    return handle;
  }

  void expect(bool holds, cl_int code, std::string_view rule) const {
    require(holds, code, "Argument {} ('{}') of the kernel '{}' {}.", index_, parameter_.name,
            kernel_.core.info().name, rule);
  }

  void set_buffer(cl_mem buffer) {
    const auto set = [&](const std::shared_ptr<core::Buffer>& contents) {
      if (!kernel_.defined) return kernel_.core.set_buffer(index_, contents);
      kernel_.defined->set_buffer(index_, contents, contents ? buffer->tensor : nullptr);
    };
    if (buffer == nullptr) return set(nullptr);
    const std::scoped_lock lock(kernel_.context->mutex);
    expect(kernel_.context->memories.contains(buffer) && !buffer->image, CL_INVALID_MEM_OBJECT,
           "is not a buffer of its context");
    set(buffer->core);
  }

  void set_image(cl_mem image) {
    const std::scoped_lock lock(kernel_.context->mutex);
    expect(kernel_.context->memories.contains(image) && image->image, CL_INVALID_MEM_OBJECT,
           "is not an image of its context");
    const ImageParameter& declared = *parameter_.image;
    const ImageLayout& layout = image->image->layout;
    expect(image->image->type == declared.type &&
               (!declared.is_depth || layout.format.order == ChannelOrder::Depth),
           CL_INVALID_MEM_OBJECT, "is another type of image than the one given");
    const cl_mem_flags denying = (declared.access != ImageAccess::Write ? CL_MEM_WRITE_ONLY : 0) |
                                 (declared.access != ImageAccess::Read ? CL_MEM_READ_ONLY : 0);
    expect((image->flags & denying) == 0, CL_INVALID_ARG_VALUE,
           "has an access that the image's flags deny");
    kernel_.core.set_image(index_, image->core, layout);
  }

  void set_sampler(cl_sampler sampler) {
    const std::scoped_lock lock(kernel_.context->mutex);
    expect(kernel_.context->samplers.contains(sampler), CL_INVALID_SAMPLER,
           "is not a sampler of its context");
    kernel_.core.set_value(index_, object_bytes(sampler->core.bits()));
  }

  _cl_kernel& kernel_;
  cl_uint index_;
  const Parameter& parameter_;
};

void set_device_pointer_argument(cl_kernel handle, cl_uint index, uint64_t address) {
  Argument(checked(handle), index)
      .set_pointer(address, handle->context->buffer_addresses, CL_INVALID_ARG_INDEX);
}

core::Kernel::Reach reach_of_list(const AddressMap& known, size_t size, const void* list) {
  require(size % sizeof(uint64_t) == 0 && (list != nullptr || size == 0), CL_INVALID_VALUE,
          "{} bytes at {} are not a list of pointers.", size, list);
  if (size == 0) return nullptr;
  std::vector<std::weak_ptr<core::Buffer>> listed;
  for (const uint64_t address :
       std::span(static_cast<const uint64_t*>(list), size / sizeof(uint64_t))) {
    listed.push_back(known.find(address).buffer);
  }
  return [listed = std::move(listed)](const Device& /*device*/, auto& buffers) {
    for (const std::weak_ptr<core::Buffer>& weak : listed) {
      if (auto buffer = weak.lock()) buffers.push_back(std::move(buffer));
    }
  };
}

// Of all these kinds of memory, only a device's own is ever copied, and only for another device.
core::Kernel::Reach reach_of_kind(cl_context context, cl_kernel_exec_info kind, size_t size,
                                  const void* value) {
  require(size == sizeof(cl_bool) && value != nullptr, CL_INVALID_VALUE,
          "{} bytes at {} are not a cl_bool.", size, value);
  if (*static_cast<const cl_bool*>(value) == CL_FALSE) return nullptr;
  require(kind != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM ||
              std::ranges::any_of(
                  context->devices,
                  [](cl_device_id device) { return device->info().shares_host_memory; }),
          CL_INVALID_OPERATION, "No device of the context shares the system's memory.");
  const bool may_move =
      kind == CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL && context->devices.size() > 1;
  // Those of other devices stay there, where kernels may be writing them.
  return [=](const Device& device, auto& buffers) {
    if (may_move) context->allocations.collect_owned_by(device, buffers);
  };
}

}  // namespace

const Parameter& checked_parameter(const core::Kernel& kernel, cl_uint index) {
  require(index < kernel.parameters().size(), CL_INVALID_ARG_INDEX,
          "The kernel '{}' has {} arguments, so there is none with index {}.", kernel.info().name,
          kernel.parameters().size(), index);
  return kernel.parameters()[index];
}

void require_arguments(const core::Kernel& kernel, const Device& device) {
  try {
    core::Launch unused;
    kernel.pack(device, unused);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::InvalidArgument) throw;
    throw Failure(CL_INVALID_KERNEL_ARGS, error.what());
  }
}

void set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  Argument(checked(handle), index).set(size, value);
}

void set_pointer_argument(cl_kernel handle, cl_uint index, const void* pointer) {
  Argument(checked(handle), index)
      .set_pointer(address_of(pointer), handle->context->allocations, CL_INVALID_ARG_VALUE);
}

void set_execution_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                        const void* value) {
  cl_context context = checked(handle).context.get();
  switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      return handle->core.set_reach(name, reach_of_list(context->allocations, size, value));
    case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT:
      return handle->core.set_reach(name, reach_of_list(context->buffer_addresses, size, value));
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
      return handle->core.set_reach(name, reach_of_kind(context, name, size, value));
    default:
      refuse(CL_INVALID_VALUE, "{:#x} is not information that a kernel can be given.", name);
  }
}

void add_kernel_argument_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clSetKernelArg, set_argument);
  PLAIT_ENTRY(clSetKernelArgSVMPointer, set_pointer_argument);
  PLAIT_ENTRY(clSetKernelExecInfo, set_execution_info);
}

void add_kernel_argument_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clSetKernelArgMemPointerINTEL, set_pointer_argument);
  PLAIT_EXTENSION(clSetKernelArgDevicePointerEXT, set_device_pointer_argument);
}

}  // namespace plait::opencl
