#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "api/opencl/memory.hpp"
#include "api/opencl/newer_names.hpp"

namespace plait::opencl {
namespace {

std::unique_ptr<_cl_mem> make_buffer(cl_context context, cl_mem_flags flags, size_t size,
                                     void* host_pointer, core::Sharing sharing) {
  const uint64_t limit = largest_allocation(checked(context));
  check_flags(flags);
  require(size != 0 && size <= limit, CL_INVALID_BUFFER_SIZE,
          "A buffer's size must be from 1 to {} bytes, but is {}.", limit, size);
  check_host_pointer(flags, host_pointer);
  return make_memory(context, flags, {.host = static_cast<std::byte*>(host_pointer)}, {size, 1, 1},
                     sharing);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host_pointer) {
  return make_buffer(context, flags, size, host_pointer, core::Sharing::None).release();
}

// A device's copy of a buffer never moves, so all it takes is to make them now.
void fix_addresses(_cl_mem& buffer) {
  for (cl_device_id device : buffer.context->devices) {
    const Memory& memory = *buffer.core->storage().addressed_replica_on(device->core).memory;
    const uint64_t address = memory.address() + buffer.core->range().offset;
    buffer.addresses.push_back(address);
    buffer.context->buffer_addresses.add({address, buffer.core});
  }
}

std::shared_ptr<const ops::Tensor> read_tensor(const cl_tensor_desc_exp* desc,
                                               cl_int code_if_null) {
  require(desc != nullptr, code_if_null, "The tensor's descriptor is null.");
  return std::make_shared<ops::Tensor>(
      Descriptor(*desc, "the tensor", Descriptor::Use::Buffer).tensor());
}

cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties* properties,
                                     cl_mem_flags flags, size_t size, void* host_pointer) {
  checked(context);
  std::shared_ptr<const ops::Tensor> tensor;
  bool has_addresses = false;
  std::vector copy = read_properties(properties, CL_INVALID_PROPERTY, [&](auto name, auto value) {
    if (name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT) {
      has_addresses = value != CL_FALSE;
      return;
    }
    require(name == CL_MEM_TENSOR_EXP, CL_INVALID_PROPERTY,
            "The buffer property {:#x} is not supported.", name);
    tensor = read_tensor(reinterpret_cast<const cl_tensor_desc_exp*>(value), CL_INVALID_PROPERTY);
  });
  if (tensor) {
    const size_t needed = tensor->bytes();
    if (size == 0) size = needed;
    require(size >= needed, CL_INVALID_BUFFER_SIZE,
            "The tensor takes {} bytes, but the buffer's size is {}.", needed, size);
  }
  std::unique_ptr<_cl_mem> buffer =
      make_buffer(context, flags, size, host_pointer,
                  has_addresses ? core::Sharing::PerDevice : core::Sharing::None);
  if (has_addresses) fix_addresses(*buffer);
  buffer->properties = std::move(copy);
  buffer->tensor = std::move(tensor);
  return buffer.release();
}

cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info) {
  require(checked(parent).parent.get() == nullptr && !parent->image, CL_INVALID_MEM_OBJECT,
          "A sub-buffer or an image cannot have sub-buffers.");
  flags = view_flags(*parent, flags);
  require(type == CL_BUFFER_CREATE_TYPE_REGION || type == CL_BUFFER_CREATE_TYPE_TENSOR_VIEW_EXP,
          CL_INVALID_VALUE, "{:#x} is not a way to create a sub-buffer.", type);
  require(info != nullptr, CL_INVALID_VALUE, "The sub-buffer's region is null.");
  const auto* view = static_cast<const cl_tensor_view_exp*>(info);
  const auto tensor = type == CL_BUFFER_CREATE_TYPE_REGION
                          ? nullptr
                          : read_tensor(view->tensor_desc, CL_INVALID_VALUE);
  const auto [origin, size] =
      tensor ? cl_buffer_region{view->origin, static_cast<size_t>(tensor->bytes())}
             : *static_cast<const cl_buffer_region*>(info);
  const core::Range range = checked_range(*parent, origin, size);
  require(size != 0, CL_INVALID_BUFFER_SIZE, "The sub-buffer's size is 0.");
  require(origin % memory_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "The sub-buffer's origin ({}) is not a multiple of {} bytes.", origin, memory_alignment);

  std::unique_ptr<_cl_mem> buffer = make_view(parent, flags, range);
  buffer->tensor = tensor;
  return buffer.release();
}

}  // namespace

void add_buffer_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateBuffer, create_buffer);
  PLAIT_ENTRY(clCreateBufferWithProperties, create_buffer_with_properties);
  PLAIT_ENTRY(clCreateSubBuffer, create_sub_buffer);
}

}  // namespace plait::opencl
