// Mapping and migration.
#include "api/opencl/enqueue.hpp"
#include "api/opencl/entry.hpp"

namespace plait::opencl {
namespace {

using core::Access;

Access checked_map_access(const _cl_mem& buffer, cl_map_flags flags) {
  constexpr cl_map_flags read_write = CL_MAP_READ | CL_MAP_WRITE;
  require((flags & ~read_write) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE,
          "{:#x} is not a valid set of map flags.", flags);
  if ((flags & CL_MAP_READ) != 0) require_host_access(buffer, Access::Read);
  if ((flags & ~CL_MAP_READ) != 0) require_host_access(buffer, Access::Overwrite);
  if (flags == CL_MAP_READ) return Access::Read;
  return flags == CL_MAP_WRITE_INVALIDATE_REGION ? Access::Overwrite : Access::ReadWrite;
}

void add_mapping(_cl_mem& buffer, const _cl_mem::Mapping& mapping) {
  const std::scoped_lock lock(buffer.mutex);
  buffer.mappings.push_back(mapping);
}

_cl_mem::Mapping take_mapping(_cl_mem& buffer, void* address) {
  const std::scoped_lock lock(buffer.mutex);
  const auto found = std::ranges::find(buffer.mappings, address, &_cl_mem::Mapping::address);
  require(found != buffer.mappings.end(), CL_INVALID_VALUE,
          "The pointer {} is not a current mapping of this buffer.", address);
  const _cl_mem::Mapping mapping = *found;
  buffer.mappings.erase(found);
  return mapping;
}

void* map(const Enqueue& call, cl_command_type type, _cl_mem& memory, const core::Range& range,
          Access access, cl_bool blocking) {
  void* address = call.queue().map_address(*memory.core) + range.offset;
  call.done(type, call.queue().map(memory.core, range, access, call.order(blocking)));
  add_mapping(memory, {address, range, access});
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
  const _cl_mem::Mapping mapping = take_mapping(checked_in(call.context(), buffer), address);
  call.done(CL_COMMAND_UNMAP_MEM_OBJECT,
            call.queue().unmap(buffer->core, mapping.range, mapping.access, call.order()));
}

void migrate_buffers(cl_command_queue queue, cl_uint count, const cl_mem* handles,
                     cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* wait_list,
                     cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  std::vector<std::shared_ptr<core::Buffer>> buffers;
  for (cl_mem buffer : checked_list(handles, count, "buffers")) {
    buffers.push_back(checked_in(call.context(), buffer).core);
  }
  constexpr cl_mem_migration_flags to_host = CL_MIGRATE_MEM_OBJECT_HOST;
  constexpr cl_mem_migration_flags discard = CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  require((flags & ~(to_host | discard)) == 0, CL_INVALID_VALUE,
          "{:#x} is not a valid set of migration flags.", flags);
  const auto destination =
      (flags & to_host) != 0 ? core::Destination::Host : core::Destination::Device;
  const Access access = (flags & discard) != 0 ? Access::Overwrite : Access::Read;
  call.done(CL_COMMAND_MIGRATE_MEM_OBJECTS,
            call.queue().migrate(buffers, destination, access, call.order()));
}

}  // namespace

void add_enqueue_map_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clEnqueueMapBuffer, map_buffer);
  PLAIT_ENTRY(clEnqueueMapImage, map_image);
  PLAIT_ENTRY(clEnqueueUnmapMemObject, unmap_buffer);
  PLAIT_ENTRY(clEnqueueMigrateMemObjects, migrate_buffers);
}

}  // namespace plait::opencl
