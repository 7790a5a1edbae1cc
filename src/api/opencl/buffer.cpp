#include <bit>

#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"

_cl_mem::~_cl_mem() {
  if (context.get() == nullptr) return;
  const std::scoped_lock lock(context->mutex);
  context->buffers.erase(this);
}

namespace plait::opencl {
namespace {

constexpr cl_mem_flags kernel_access_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_pointer_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void check_flags(cl_mem_flags flags, cl_mem_flags allowed) {
  require((flags & ~allowed) == 0, CL_INVALID_VALUE, "The flags {:#x} are not valid here.",
          flags & ~allowed);
  for (const cl_mem_flags exclusive : {kernel_access_flags, host_access_flags,
                                       cl_mem_flags{CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR},
                                       cl_mem_flags{CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR}}) {
    require(std::popcount(flags & exclusive) <= 1, CL_INVALID_VALUE,
            "The flags {:#x} exclude each other.", flags & exclusive);
  }
}

void check_size(const _cl_context& context, size_t size) {
  uint64_t limit = 0;
  for (cl_device_id device : context.devices) {
    limit = std::max(limit, device->info().max_allocation_bytes);
  }
  require(size != 0 && size <= limit, CL_INVALID_BUFFER_SIZE,
          "A buffer's size must be from 1 to {} bytes, but is {}.", limit, size);
}

// Where it is not known which device will use a buffer, host memory is the best place to start.
core::Queue& upload_queue(_cl_context& context) {
  const std::scoped_lock lock(context.mutex);
  if (!context.upload_queue) {
    cl_device_id device = std::ranges::max(context.devices, {}, [](cl_device_id candidate) {
      return candidate->info().shares_host_memory;
    });
    context.upload_queue = core::Queue::create(device->core);
  }
  return *context.upload_queue;
}

std::unique_ptr<_cl_mem> make_buffer(cl_context context, cl_mem_flags flags,
                                     std::shared_ptr<core::Buffer> contents) {
  auto buffer = std::make_unique<_cl_mem>();
  buffer->context = Ref(context);
  buffer->flags = flags;
  buffer->core = std::move(contents);
  const std::scoped_lock lock(context->mutex);
  context->buffers.insert(buffer.get());
  return buffer;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host_pointer) {
  checked(context);
  check_flags(flags, kernel_access_flags | host_access_flags | host_pointer_flags);
  check_size(*context, size);
  const bool uses_host = (flags & CL_MEM_USE_HOST_PTR) != 0;
  const bool copies_host = (flags & CL_MEM_COPY_HOST_PTR) != 0;
  auto* host = static_cast<std::byte*>(host_pointer);
  require((host != nullptr) == (uses_host || copies_host), CL_INVALID_HOST_PTR,
          "A host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, but the pointer "
          "is {} and the flags are {:#x}.",
          host_pointer, flags);

  std::unique_ptr<_cl_mem> buffer =
      make_buffer(context, flags == 0 ? CL_MEM_READ_WRITE : flags,
                  uses_host ? std::make_shared<core::Buffer>(std::span(host, size))
                            : std::make_shared<core::Buffer>(size));
  if (uses_host) buffer->host_pointer = host;
  if (copies_host) {
    upload_queue(*context).copy({.host = host}, {buffer->core}, {size, 1, 1}, {.blocking = true});
  }
  return buffer.release();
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
  std::vector copy = read_properties(properties, CL_INVALID_PROPERTY, [&](auto name, auto value) {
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
  cl_mem buffer = create_buffer(context, flags, size, host_pointer);
  buffer->properties = std::move(copy);
  buffer->tensor = std::move(tensor);
  return buffer;
}

// A sub-buffer inherits the access that it does not name, and may not have more than its parent.
cl_mem_flags sub_buffer_flags(cl_mem_flags parent, cl_mem_flags flags) {
  check_flags(flags, kernel_access_flags | host_access_flags);
  for (const cl_mem_flags family : {kernel_access_flags, host_access_flags}) {
    const cl_mem_flags limit = parent & family;
    if ((flags & family) == 0) flags |= limit;
    const cl_mem_flags asked = flags & family;
    require(limit == 0 || limit == CL_MEM_READ_WRITE || asked == limit ||
                asked == CL_MEM_HOST_NO_ACCESS,
            CL_INVALID_VALUE, "The flag {:#x} allows what the parent's flag {:#x} denies.", asked,
            limit);
  }
  return flags | (parent & host_pointer_flags);
}

cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info) {
  require(checked(parent).parent.get() == nullptr, CL_INVALID_MEM_OBJECT,
          "A sub-buffer cannot have sub-buffers.");
  flags = sub_buffer_flags(parent->flags, flags);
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

  std::unique_ptr<_cl_mem> buffer = make_buffer(
      parent->context.get(), flags, std::make_shared<core::Buffer>(parent->core, range));
  buffer->parent = Ref(parent);
  buffer->tensor = tensor;
  if (parent->host_pointer != nullptr) buffer->host_pointer = parent->host_pointer + origin;
  return buffer.release();
}

cl_uint map_count(_cl_mem& buffer) {
  const std::scoped_lock lock(buffer.mutex);
  return buffer.mappings.size();
}

void get_buffer_info(cl_mem handle, cl_mem_info name, size_t size, void* value, size_t* size_out) {
  _cl_mem& buffer = checked(handle);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_MEM_TYPE:
      return reply.value<cl_mem_object_type>(CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
      return reply.value<cl_mem_flags>(buffer.flags);
    case CL_MEM_SIZE:
      return reply.value<size_t>(buffer.core->size());
    case CL_MEM_HOST_PTR:
      return reply.value<void*>(buffer.host_pointer);
    case CL_MEM_MAP_COUNT:
      return reply.value<cl_uint>(map_count(buffer));
    case CL_MEM_REFERENCE_COUNT:
      return reply.value<cl_uint>(buffer.references);
    case CL_MEM_CONTEXT:
      return reply.value<cl_context>(buffer.context.get());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return reply.value<cl_mem>(buffer.parent.get());
    case CL_MEM_OFFSET:
      return reply.value<size_t>(buffer.core->range().offset);
    case CL_MEM_USES_SVM_POINTER:
      return reply.value<cl_bool>(CL_FALSE);
    case CL_MEM_PROPERTIES:
      return reply.list(buffer.properties);
    default:
      refuse_query(name);
  }
}

// The callback keeps the context, whose own destructor callbacks must come later.
void set_destructor_callback(cl_mem buffer, void(CL_CALLBACK* callback)(cl_mem, void*),
                             void* user_data) {
  checked(buffer);
  require(callback != nullptr, CL_INVALID_VALUE, "The callback is null.");
  buffer->core->on_destruction([=, context = buffer->context] { callback(buffer, user_data); });
}

}  // namespace

core::Range checked_range(const _cl_mem& buffer, size_t offset, size_t size) {
  const uint64_t limit = buffer.core->size();
  require(offset <= limit && size <= limit - offset, CL_INVALID_VALUE,
          "{} bytes at offset {} reach past the end of the buffer ({} bytes).", size, offset,
          limit);
  return {offset, size};
}

void require_host_access(const _cl_mem& buffer, core::Access access) {
  const bool reads = access == core::Access::Read;
  const cl_mem_flags denying =
      CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY);
  require((buffer.flags & denying) == 0, CL_INVALID_OPERATION,
          "The buffer's flags ({:#x}) do not let the host {} it.", buffer.flags,
          reads ? "read" : "write");
}

void add_buffer_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateBuffer, create_buffer);
  PLAIT_ENTRY(clCreateBufferWithProperties, create_buffer_with_properties);
  PLAIT_ENTRY(clCreateSubBuffer, create_sub_buffer);
  PLAIT_ENTRY(clRetainMemObject, retain<_cl_mem>);
  PLAIT_ENTRY(clReleaseMemObject, release<_cl_mem>);
  PLAIT_ENTRY(clGetMemObjectInfo, get_buffer_info);
  PLAIT_ENTRY(clSetMemObjectDestructorCallback, set_destructor_callback);
}

}  // namespace plait::opencl
