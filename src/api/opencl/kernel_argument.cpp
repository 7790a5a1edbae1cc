#include "api/opencl/kernel_argument.hpp"

#include <cstring>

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

}  // namespace

const Parameter& checked_parameter(const core::Kernel& kernel, cl_uint index) {
  require(index < kernel.parameters().size(), CL_INVALID_ARG_INDEX,
          "The kernel '{}' has {} arguments, so there is none with index {}.", kernel.info().name,
          kernel.parameters().size(), index);
  return kernel.parameters()[index];
}

void set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  Argument(checked(handle), index).set(size, value);
}

}  // namespace plait::opencl
