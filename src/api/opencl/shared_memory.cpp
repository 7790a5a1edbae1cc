// Allocating shared virtual memory and unified shared memory.
#include <bit>

#include "api/opencl/capabilities.hpp"
#include "api/opencl/enqueue.hpp"
#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"

namespace plait::opencl {
namespace {

using core::Sharing;

void check_request(std::span<const cl_device_id> devices, size_t size, cl_uint alignment) {
  require(alignment == 0 || (std::has_single_bit(alignment) && alignment <= memory_alignment),
          CL_INVALID_VALUE, "The alignment ({}) must be a power of two up to {}.", alignment,
          memory_alignment);
  for (cl_device_id device : devices) {
    const uint64_t limit = device->info().max_allocation_bytes;
    require(size != 0 && size <= limit, CL_INVALID_BUFFER_SIZE,
            "An allocation's size must be from 1 to {} bytes, but is {}.", limit, size);
  }
}

// Memory that a GPU has pinned suits the CPU as well.
void* allocate_on_host(cl_context context, size_t size, Sharing sharing, Allocation allocation) {
  cl_device_id allocator = std::ranges::min(
      context->devices, {}, [](cl_device_id device) { return device->info().shares_host_memory; });
  allocation.buffer =
      std::make_shared<core::Buffer>(size, core::StorageOptions{.sharing = sharing});
  void* pointer = allocation.buffer->storage().host_address(allocator->core);
  allocation.address = address_of(pointer);
  if (sharing == Sharing::Coarse) allocation.mappings = std::make_shared<Mappings>();
  context->allocations.add(std::move(allocation));
  return pointer;
}

void free_allocation(cl_context context, void* pointer) {
  checked(context);
  if (pointer == nullptr) return;
  const Allocation allocation = context->allocations.find(address_of(pointer));
  require(allocation.address == address_of(pointer), CL_INVALID_VALUE,
          "The pointer {} is not the start of one of the context's allocations.", pointer);
  context->allocations.remove(allocation.address, *allocation.buffer);
}

void* allocate_shared_virtual(cl_context context, cl_svm_mem_flags flags, size_t size,
                              cl_uint alignment) {
  check_request(checked(context).devices, size, alignment);
  check_flags(flags, kernel_access_flags | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  const bool is_fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
  if ((flags & CL_MEM_SVM_ATOMICS) != 0) {
    require(is_fine, CL_INVALID_VALUE, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER.");
    for (cl_device_id device : context->devices) {
      require((svm_capabilities(device->info()) & CL_DEVICE_SVM_ATOMICS) != 0, CL_INVALID_VALUE,
              "{} shares no atomics with the host.", device->info().name);
    }
  }
  return allocate_on_host(context, size, is_fine ? Sharing::Fine : Sharing::Coarse, {});
}

void enqueue_free(cl_command_queue queue, cl_uint count, void** list,
                  void(CL_CALLBACK* callback)(cl_command_queue, cl_uint, void**, void*),
                  void* user_data, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const std::span given = optional_list(list, count, "pointers");
  core::Order order = call.order();
  order.wants_event = true;
  const std::shared_ptr<core::Event> due = call.queue().skip(order);
  const auto freed = std::make_shared<core::Event>();
  due->on(core::EventState::Complete,
          [=, queue = Ref(queue),
           pointers = std::vector(given.begin(), given.end())](const Error* error) mutable {
            if (error != nullptr) return freed->settle(*error);
            if (callback != nullptr) {
              callback(queue.get(), count, pointers.data(), user_data);
            } else {
              for (void* it : pointers) dispatch_table.clSVMFree(queue->context.get(), it);
            }
            freed->settle();
          });
  // Only a callback could tell that the command completed early, so others hold nothing back.
  core::Event* const end = freed.get();
  call.done(CL_COMMAND_SVM_FREE,
            callback != nullptr ? call.queue().skip({{&end, 1}, false, true}) : due);
}

// `device` may be null.
Allocation describe_unified(cl_context context, cl_unified_shared_memory_type_intel type,
                            cl_device_id device, const cl_mem_properties_intel* properties,
                            size_t size, cl_uint alignment) {
  checked(context);
  if (device != nullptr || type == CL_MEM_TYPE_DEVICE_INTEL) {
    require_among(device, context->devices, "context");
  }
  Allocation allocation{.type = type, .device = device};
  read_properties(properties, CL_INVALID_PROPERTY, [&](auto name, auto value) {
    require(name == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY,
            "The allocation property {:#x} is not supported.", name);
    const uint64_t placement = value & ~uint64_t{CL_MEM_ALLOC_WRITE_COMBINED_INTEL};
    require(placement == 0 || (type == CL_MEM_TYPE_SHARED_INTEL &&
                               (placement == CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL ||
                                placement == CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL)),
            CL_INVALID_PROPERTY, "The flags {:#x} are not valid for this allocation.", value);
    allocation.flags = value;
  });
  check_request(device != nullptr ? std::span(&device, 1) : context->devices, size, alignment);
  return allocation;
}

void* allocate_host(cl_context context, const cl_mem_properties_intel* properties, size_t size,
                    cl_uint alignment) {
  return allocate_on_host(
      context, size, Sharing::Fine,
      describe_unified(context, CL_MEM_TYPE_HOST_INTEL, nullptr, properties, size, alignment));
}

void* allocate_shared(cl_context context, cl_device_id device,
                      const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  return allocate_on_host(
      context, size, Sharing::Fine,
      describe_unified(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment));
}

void* allocate_on_device(cl_context context, cl_device_id device,
                         const cl_mem_properties_intel* properties, size_t size,
                         cl_uint alignment) {
  Allocation allocation =
      describe_unified(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties, size, alignment);
  allocation.buffer =
      std::make_shared<core::Buffer>(size, core::StorageOptions{.sharing = Sharing::PerDevice});
  core::Storage& storage = allocation.buffer->storage();
  const core::Storage::Replica& replica = storage.replica_on(device->core);
  storage.assume_written(replica);
  allocation.address = replica.memory->address();
  allocation.owner = &device->core;
  context->allocations.add(std::move(allocation));
  return reinterpret_cast<void*>(replica.memory->address());
}

void free_when_idle(cl_context context, void* pointer) {
  const Allocation allocation = checked(context).allocations.find(address_of(pointer));
  std::unique_lock lock(context->mutex);
  const std::vector<std::weak_ptr<core::Queue>> queues = context->queues;
  lock.unlock();
  for (const std::weak_ptr<core::Queue>& weak : queues) {
    const std::shared_ptr<core::Queue> queue = weak.lock();
    if (queue && allocation.buffer) queue->finish_with(allocation.buffer->storage());
  }
  free_allocation(context, pointer);
}

void get_allocation_info(cl_context context, const void* pointer, cl_mem_info_intel name,
                         size_t size, void* value, size_t* size_out) {
  Allocation allocation = checked(context).allocations.find(address_of(pointer));
  if (allocation.type == CL_MEM_TYPE_UNKNOWN_INTEL) allocation = {};
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
      return reply.value<cl_unified_shared_memory_type_intel>(allocation.type);
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
      return reply.value<void*>(reinterpret_cast<void*>(allocation.address));
    case CL_MEM_ALLOC_SIZE_INTEL:
      return reply.value<size_t>(allocation.buffer ? allocation.buffer->size() : 0);
    case CL_MEM_ALLOC_DEVICE_INTEL:
      return reply.value<cl_device_id>(allocation.device);
    case CL_MEM_ALLOC_FLAGS_INTEL:
      return reply.value<cl_mem_alloc_flags_intel>(allocation.flags);
    default:
      refuse_query(name);
  }
}

}  // namespace

// A GPU reaches pinned memory, but its atomics there do not exclude the host's.
cl_device_svm_capabilities svm_capabilities(const DeviceInfo& device) {
  return CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
         (device.shares_host_memory ? CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS : 0);
}

cl_bitfield unified_memory_capabilities(const DeviceInfo& device, cl_device_info kind) {
  constexpr cl_bitfield own =
      CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
  constexpr cl_bitfield concurrent = own | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
  if (kind == CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL) return own;
  if (device.shares_host_memory) {
    return concurrent | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
  }
  return kind == CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL ? 0 : concurrent;
}

// The first two calls have no place for a code.
void add_shared_memory_entries(cl_icd_dispatch& table) {
  table.clSVMAlloc = [](cl_context context, cl_svm_mem_flags flags, size_t size,
                        cl_uint alignment) {
    return call_for_result<"clSVMAlloc", allocate_shared_virtual, void*>(
        context, flags, size, alignment, static_cast<cl_int*>(nullptr));
  };
  table.clSVMFree = [](cl_context context, void* pointer) {
    call_for_code<"clSVMFree", free_allocation>(context, pointer);
  };
  PLAIT_ENTRY(clEnqueueSVMFree, enqueue_free);
}

void add_shared_memory_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clHostMemAllocINTEL, allocate_host);
  PLAIT_EXTENSION(clDeviceMemAllocINTEL, allocate_on_device);
  PLAIT_EXTENSION(clSharedMemAllocINTEL, allocate_shared);
  PLAIT_EXTENSION(clMemFreeINTEL, free_allocation);
  PLAIT_EXTENSION(clMemBlockingFreeINTEL, free_when_idle);
  PLAIT_EXTENSION(clGetMemAllocInfoINTEL, get_allocation_info);
}

}  // namespace plait::opencl
