// Mapping and migration.
#include "api/opencl/enqueue.hpp"
#include "api/opencl/entry.hpp"

namespace plait::opencl {
namespace {

using core::Access;

Access checked_map_access(cl_map_flags flags) {
  constexpr cl_map_flags read_write = CL_MAP_READ | CL_MAP_WRITE;
  require((flags & ~read_write) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE,
          "{:#x} is not a valid set of map flags.", flags);
  if (flags == CL_MAP_READ) return Access::Read;
  return flags == CL_MAP_WRITE_INVALIDATE_REGION ? Access::Overwrite : Access::ReadWrite;
}

Access checked_map_access(const _cl_mem& memory, cl_map_flags flags) {
  const Access access = checked_map_access(flags);
  if ((flags & CL_MAP_READ) != 0) require_host_access(memory, Access::Read);
  if ((flags & ~CL_MAP_READ) != 0) require_host_access(memory, Access::Overwrite);
  return access;
}

void* map(const Enqueue& call, cl_command_type type, _cl_mem& memory, const core::Range& range,
          Access access, cl_bool blocking) {
  void* address = call.queue().map_address(*memory.core, range.size) + range.offset;
  call.done(type, call.queue().map(memory.core, range, access, call.order(blocking)));
  memory.mappings.add({address, range, access});
  return address;
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint wait_count, const cl_event* wait_list,
                 cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const core::Range range = checked_range(checked_buffer(call.context(), buffer), offset, size);
  require(size != 0, CL_INVALID_VALUE, "The size to be mapped is 0.");
  return map(call, CL_COMMAND_MAP_BUFFER, *buffer, range, checked_map_access(*buffer, flags),
             blocking);
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const auto [part, extent] = in_image(checked_image(call.context(), image), origin, region);
  require(row_pitch != nullptr && (slice_pitch != nullptr || image->image->slice_pitch == 0),
          CL_INVALID_VALUE, "The place for one of the image's pitches is null.");
  const core::Range range = core::bounds(part, extent);
  Access access = checked_map_access(*image, flags);
  // The texels between the rows are mapped too, and must keep their values.
  if (access == Access::Overwrite && range.size != volume(extent)) access = Access::ReadWrite;
  *row_pitch = image->image->row_pitch;
  if (slice_pitch != nullptr) *slice_pitch = image->image->slice_pitch;
  return map(call, CL_COMMAND_MAP_IMAGE, *image, range, access, blocking);
}

void unmap_buffer(cl_command_queue queue, cl_mem buffer, void* address, cl_uint wait_count,
                  const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const std::optional<Mapping> mapping = checked_in(call.context(), buffer).mappings.take(address);
  require(mapping.has_value(), CL_INVALID_VALUE,
          "The pointer {} is not a current mapping of this buffer.", address);
  call.done(CL_COMMAND_UNMAP_MEM_OBJECT,
            call.queue().unmap(buffer->core, mapping->range, mapping->access, call.order()));
}

// Only coarse-grained memory has a copy that could be stale.
void map_shared(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer,
                size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  require(size != 0, CL_INVALID_VALUE, "The size to be mapped is 0.");
  const core::Range range{at_pointer(call.context(), pointer, {size, 1, 1}).offset, size};
  const Access access = checked_map_access(flags);
  const Allocation allocation = call.context()->allocations.find(address_of(pointer));
  const core::Order order = call.order(blocking);
  if (!allocation.mappings) return call.done(CL_COMMAND_SVM_MAP, call.queue().skip(order));
  call.done(CL_COMMAND_SVM_MAP, call.queue().map(allocation.buffer, range, access, order));
  allocation.mappings->add({pointer, range, access});
}

void unmap_shared(cl_command_queue queue, void* pointer, cl_uint wait_count,
                  const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  require(pointer != nullptr, CL_INVALID_VALUE, "The pointer to be unmapped is null.");
  const Allocation allocation = call.context()->allocations.find(address_of(pointer));
  const auto mapping = allocation.mappings ? allocation.mappings->take(pointer) : std::nullopt;
  call.done(CL_COMMAND_SVM_UNMAP, mapping ? call.queue().unmap(allocation.buffer, mapping->range,
                                                               mapping->access, call.order())
                                          : call.queue().skip(call.order()));
}

void migrate(const Enqueue& call, cl_command_type type,
             std::span<const std::shared_ptr<core::Buffer>> buffers, cl_mem_migration_flags flags) {
  constexpr cl_mem_migration_flags to_host = CL_MIGRATE_MEM_OBJECT_HOST;
  constexpr cl_mem_migration_flags discard = CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  require((flags & ~(to_host | discard)) == 0, CL_INVALID_VALUE,
          "{:#x} is not a valid set of migration flags.", flags);
  const auto destination =
      (flags & to_host) != 0 ? core::Destination::Host : core::Destination::Device;
  const Access access = (flags & discard) != 0 ? Access::Overwrite : Access::Read;
  call.done(type, call.queue().migrate(buffers, destination, access, call.order()));
}

void migrate_buffers(cl_command_queue queue, cl_uint count, const cl_mem* handles,
                     cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* wait_list,
                     cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  std::vector<std::shared_ptr<core::Buffer>> buffers;
  for (cl_mem buffer : checked_list(handles, count, "buffers")) {
    buffers.push_back(checked_in(call.context(), buffer).core);
  }
  migrate(call, CL_COMMAND_MIGRATE_MEM_OBJECTS, buffers, flags);
}

// A size of zero stands for the whole allocation.
void migrate_shared(cl_command_queue queue, cl_uint count, const void** pointers,
                    const size_t* sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                    const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  checked_list(pointers, count, "pointers");
  std::vector<std::shared_ptr<core::Buffer>> parts;
  for (cl_uint i = 0; i < count; ++i) {
    const size_t size = sizes != nullptr ? sizes[i] : 0;
    const core::Region region = at_pointer(call.context(), pointers[i], {size, 1, 1});
    if (!region.buffer || region.buffer->storage().options().sharing != core::Sharing::Coarse)
      continue;
    parts.push_back(size == 0 ? region.buffer
                              : std::make_shared<core::Buffer>(region.buffer,
                                                               core::Range{region.offset, size}));
  }
  migrate(call, CL_COMMAND_SVM_MIGRATE_MEM, parts, flags);
}

// Unified shared memory stays where it was allocated, so these two only check and order.
void migrate_unified(cl_command_queue queue, const void* pointer, size_t size,
                     cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* wait_list,
                     cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  at_pointer(call.context(), pointer, {size, 1, 1});
  migrate(call, CL_COMMAND_MIGRATEMEM_INTEL, {}, flags);
}

void advise(cl_command_queue queue, const void* pointer, size_t size, cl_mem_advice_intel advice,
            cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  at_pointer(call.context(), pointer, {size, 1, 1});
  require(advice == 0, CL_INVALID_VALUE, "The advice {:#x} is not supported.", advice);
  call.done(CL_COMMAND_MEMADVISE_INTEL, call.queue().skip(call.order()));
}

}  // namespace

void add_enqueue_map_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clEnqueueMapBuffer, map_buffer);
  PLAIT_ENTRY(clEnqueueMapImage, map_image);
  PLAIT_ENTRY(clEnqueueUnmapMemObject, unmap_buffer);
  PLAIT_ENTRY(clEnqueueMigrateMemObjects, migrate_buffers);
  PLAIT_ENTRY(clEnqueueSVMMap, map_shared);
  PLAIT_ENTRY(clEnqueueSVMUnmap, unmap_shared);
  PLAIT_ENTRY(clEnqueueSVMMigrateMem, migrate_shared);
}

void add_enqueue_map_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clEnqueueMigrateMemINTEL, migrate_unified);
  PLAIT_EXTENSION(clEnqueueMemAdviseINTEL, advise);
}

}  // namespace plait::opencl
