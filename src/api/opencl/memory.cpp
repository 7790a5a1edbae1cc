#include "api/opencl/memory.hpp"

#include <bit>

#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "api/opencl/newer_names.hpp"

_cl_mem::~_cl_mem() {
  if (context.get() == nullptr) return;
  for (const uint64_t address : addresses) context->buffer_addresses.remove(address, *core);
  const std::scoped_lock lock(context->mutex);
  context->memories.erase(this);
}

namespace plait::opencl {
namespace {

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

std::unique_ptr<_cl_mem> make_handle(cl_context context, cl_mem_flags flags,
                                     std::shared_ptr<core::Buffer> contents) {
  auto memory = std::make_unique<_cl_mem>();
  memory->context = Ref(context);
  memory->flags = flags == 0 ? CL_MEM_READ_WRITE : flags;
  memory->core = std::move(contents);
  const std::scoped_lock lock(context->mutex);
  context->memories.insert(memory.get());
  return memory;
}

// An image's size counts the padding after its last row, which Plait never touches.
uint64_t reported_size(const _cl_mem& memory) {
  if (!memory.image) return memory.core->size();
  const ImageLayout& layout = memory.image->layout;
  return memory.image->texel_bytes * layout.slice_pitch * layout.depth;
}

uint64_t offset_in_parent(const _cl_mem& memory) {
  if (memory.parent.get() == nullptr) return 0;
  return memory.core->range().offset - memory.parent->core->range().offset;
}

std::vector<uint64_t> device_addresses(const _cl_mem& memory) {
  const _cl_mem& whole = memory.parent.get() != nullptr ? *memory.parent.get() : memory;
  require(!memory.image && !whole.addresses.empty(), CL_INVALID_OPERATION,
          "The buffer was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT.");
  std::vector<uint64_t> addresses = whole.addresses;
  for (uint64_t& address : addresses) address += offset_in_parent(memory);
  return addresses;
}

void get_memory_info(cl_mem handle, cl_mem_info name, size_t size, void* value, size_t* size_out) {
  _cl_mem& memory = checked(handle);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_MEM_TYPE:
      return reply.value<cl_mem_object_type>(memory.image ? memory.image->object_type
                                                          : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
      return reply.value<cl_mem_flags>(memory.flags);
    case CL_MEM_SIZE:
      return reply.value<size_t>(reported_size(memory));
    case CL_MEM_HOST_PTR:
      return reply.value<void*>(memory.host_pointer);
    case CL_MEM_MAP_COUNT:
      return reply.value<cl_uint>(memory.mappings.size());
    case CL_MEM_REFERENCE_COUNT:
      return reply.value<cl_uint>(memory.references);
    case CL_MEM_CONTEXT:
      return reply.value<cl_context>(memory.context.get());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return reply.value<cl_mem>(memory.parent.get());
    case CL_MEM_OFFSET:
      return reply.value<size_t>(offset_in_parent(memory));
    case CL_MEM_USES_SVM_POINTER:
      return reply.value<cl_bool>(memory.core->storage().options().sharing >=
                                  core::Sharing::Coarse);
    case CL_MEM_DEVICE_ADDRESS_EXT:
      return reply.list(device_addresses(memory));
    case CL_MEM_PROPERTIES:
      return reply.list(memory.properties);
    default:
      refuse_query(name);
  }
}

// The callback keeps the context, whose own destructor callbacks must come later.
void set_destructor_callback(cl_mem memory, void(CL_CALLBACK* callback)(cl_mem, void*),
                             void* user_data) {
  checked(memory);
  require(callback != nullptr, CL_INVALID_VALUE, "The callback is null.");
  memory->core->on_destruction([=, context = memory->context] { callback(memory, user_data); });
}

}  // namespace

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

void check_host_pointer(cl_mem_flags flags, const void* pointer) {
  require((pointer != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0),
          CL_INVALID_HOST_PTR,
          "A host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, but the pointer "
          "is {} and the flags are {:#x}.",
          pointer, flags);
}

cl_mem_flags view_flags(const _cl_mem& parent, cl_mem_flags flags) {
  check_flags(flags, kernel_access_flags | host_access_flags);
  for (const cl_mem_flags family : {kernel_access_flags, host_access_flags}) {
    const cl_mem_flags limit = parent.flags & family;
    if ((flags & family) == 0) flags |= limit;
    const cl_mem_flags asked = flags & family;
    require(limit == 0 || limit == CL_MEM_READ_WRITE || asked == limit ||
                asked == CL_MEM_HOST_NO_ACCESS,
            CL_INVALID_VALUE, "The flag {:#x} allows what the parent's flag {:#x} denies.", asked,
            limit);
  }
  return flags | (parent.flags & host_pointer_flags);
}

uint64_t largest_allocation(const _cl_context& context) {
  uint64_t limit = 0;
  for (cl_device_id device : context.devices) {
    limit = std::max(limit, device->info().max_allocation_bytes);
  }
  return limit;
}

core::Region at_pointer(cl_context context, const void* pointer, const Size3& extent,
                        core::Region region, cl_int code_if_too_long) {
  require(pointer != nullptr, CL_INVALID_VALUE, "The pointer to memory is null.");
  region.host = static_cast<std::byte*>(const_cast<void*>(pointer));
  const Allocation allocation = context->allocations.find(address_of(pointer));
  if (!allocation.buffer) return region;
  const uint64_t start = address_of(pointer) - allocation.address;
  const uint64_t room = allocation.buffer->size() - start;
  const core::Range range = core::bounds(region, extent);
  require(range.offset <= room && range.size <= room - range.offset, code_if_too_long,
          "{} bytes at offset {} reach past the end of their allocation ({} bytes).", range.size,
          start + range.offset, allocation.buffer->size());
  region.buffer = allocation.buffer;
  region.offset += start;
  region.is_by_address = true;
  return region;
}

std::unique_ptr<_cl_mem> make_memory(cl_context context, cl_mem_flags flags,
                                     const core::Region& host, const Size3& extent,
                                     core::Sharing sharing) {
  const uint64_t size = core::bounds(host, extent).size;
  const core::StorageOptions options{.sharing = sharing};
  const core::Region given =
      host.host != nullptr ? at_pointer(context, host.host, extent, host, CL_INVALID_BUFFER_SIZE)
                           : host;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    std::unique_ptr<_cl_mem> memory = make_handle(
        context, flags,
        given.buffer ? std::make_shared<core::Buffer>(given.buffer, core::Range{given.offset, size})
                     : std::make_shared<core::Buffer>(std::span(host.host, size), options));
    memory->host_pointer = host.host;
    return memory;
  }
  core::Region inside = host;
  inside.buffer = std::make_shared<core::Buffer>(size, options);
  if ((flags & CL_MEM_COPY_HOST_PTR) != 0) {
    upload_queue(*context).copy(given, inside, extent, {.blocking = true});
  }
  return make_handle(context, flags, std::move(inside.buffer));
}

std::unique_ptr<_cl_mem> make_view(cl_mem parent, cl_mem_flags flags, const core::Range& range) {
  std::unique_ptr<_cl_mem> view = make_handle(parent->context.get(), flags,
                                              std::make_shared<core::Buffer>(parent->core, range));
  view->parent = Ref(parent);
  if (parent->host_pointer != nullptr) view->host_pointer = parent->host_pointer + range.offset;
  return view;
}

_cl_mem& checked_buffer(cl_context context, cl_mem handle) {
  require(!checked_in(context, handle).image, CL_INVALID_MEM_OBJECT,
          "The handle {} is an image, where a buffer is needed.", fmt::ptr(handle));
  return *handle;
}

_cl_mem& checked_image(cl_context context, cl_mem handle) {
  require(checked_in(context, handle).image.has_value(), CL_INVALID_MEM_OBJECT,
          "The handle {} is a buffer, where an image is needed.", fmt::ptr(handle));
  return *handle;
}

core::Range checked_range(const _cl_mem& buffer, size_t offset, size_t size) {
  const uint64_t limit = buffer.core->size();
  require(offset <= limit && size <= limit - offset, CL_INVALID_VALUE,
          "{} bytes at offset {} reach past the end of the buffer ({} bytes).", size, offset,
          limit);
  return {offset, size};
}

void require_host_access(const _cl_mem& memory, core::Access access) {
  const bool reads = access == core::Access::Read;
  const cl_mem_flags denying =
      CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY);
  require((memory.flags & denying) == 0, CL_INVALID_OPERATION,
          "The memory's flags ({:#x}) do not let the host {} it.", memory.flags,
          reads ? "read" : "write");
}

void add_memory_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clRetainMemObject, retain<_cl_mem>);
  PLAIT_ENTRY(clReleaseMemObject, release<_cl_mem>);
  PLAIT_ENTRY(clGetMemObjectInfo, get_memory_info);
  PLAIT_ENTRY(clSetMemObjectDestructorCallback, set_destructor_callback);
}

}  // namespace plait::opencl
