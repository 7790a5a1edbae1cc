// Reads, writes, copies and fills.
#include "api/opencl/enqueue.hpp"
#include "api/opencl/entry.hpp"

namespace plait::opencl {
namespace {

using core::Access;
using core::Region;

template <Access DeviceAccess>
Transfer between(const Region& inside, const Region& outside, const Size3& extent) {
  return DeviceAccess == Access::Read ? Transfer{inside, outside, extent}
                                      : Transfer{outside, inside, extent};
}

template <Access DeviceAccess, cl_command_type Type>
void transfer_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                     size_t size, const void* pointer, cl_uint wait_count,
                     const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  require_host_access(checked_buffer(call.context(), buffer), DeviceAccess);
  const Size3 extent{size, 1, 1};
  const Region inside = in_buffer(*buffer, {.offset = offset}, extent);
  call.run(Type, between<DeviceAccess>(inside, at_pointer(call.context(), pointer, extent), extent),
           blocking);
}

template <Access DeviceAccess, cl_command_type Type>
void transfer_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                        const size_t* buffer_origin, const size_t* host_origin,
                        const size_t* region, size_t buffer_row_pitch, size_t buffer_slice_pitch,
                        size_t host_row_pitch, size_t host_slice_pitch, const void* pointer,
                        cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  require_host_access(checked_buffer(call.context(), buffer), DeviceAccess);
  const Size3 extent = checked_extent(region);
  const Region inside = in_buffer(
      *buffer, rectangle(buffer_origin, extent, buffer_row_pitch, buffer_slice_pitch), extent);
  const Region outside =
      at_pointer(call.context(), pointer, extent,
                 rectangle(host_origin, extent, host_row_pitch, host_slice_pitch));
  call.run(Type, between<DeviceAccess>(inside, outside, extent), blocking);
}

template <Access DeviceAccess, cl_command_type Type>
void transfer_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                    const size_t* region, size_t row_pitch, size_t slice_pitch, const void* pointer,
                    cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  require_host_access(checked_image(call.context(), image), DeviceAccess);
  const auto [inside, extent] = in_image(*image, origin, region);
  const Region outside = beside_image(*image, extent, pointer, row_pitch, slice_pitch);
  call.run(Type, between<DeviceAccess>(inside, outside, extent), blocking);
}

template <cl_command_type Type>
void enqueue_copy_memory(cl_command_queue queue, cl_bool blocking, void* destination,
                         const void* source, size_t size, cl_uint wait_count,
                         const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  call.run(Type, copy_memory(call.context(), destination, source, size), blocking);
}

void enqueue_set_memory(cl_command_queue queue, void* pointer, cl_int value, size_t size,
                        cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const auto byte = static_cast<std::byte>(value);
  enqueued<fill_memory, CL_COMMAND_MEMFILL_INTEL>(queue, pointer, &byte, 1, size, wait_count,
                                                  wait_list, event);
}

}  // namespace

void add_enqueue_copy_entries(cl_icd_dispatch& table) {
  constexpr Access read = Access::Read;
  constexpr Access write = Access::Overwrite;
  PLAIT_ENTRY(clEnqueueReadBuffer, transfer_buffer<read, CL_COMMAND_READ_BUFFER>);
  PLAIT_ENTRY(clEnqueueWriteBuffer, transfer_buffer<write, CL_COMMAND_WRITE_BUFFER>);
  PLAIT_ENTRY(clEnqueueReadBufferRect, transfer_rectangle<read, CL_COMMAND_READ_BUFFER_RECT>);
  PLAIT_ENTRY(clEnqueueWriteBufferRect, transfer_rectangle<write, CL_COMMAND_WRITE_BUFFER_RECT>);
  PLAIT_ENTRY(clEnqueueReadImage, transfer_image<read, CL_COMMAND_READ_IMAGE>);
  PLAIT_ENTRY(clEnqueueWriteImage, transfer_image<write, CL_COMMAND_WRITE_IMAGE>);
  PLAIT_ENTRY(clEnqueueCopyBuffer, enqueued<copy_buffer, CL_COMMAND_COPY_BUFFER>);
  PLAIT_ENTRY(clEnqueueCopyBufferRect, enqueued<copy_buffer_rect, CL_COMMAND_COPY_BUFFER_RECT>);
  PLAIT_ENTRY(clEnqueueCopyImage, enqueued<copy_image, CL_COMMAND_COPY_IMAGE>);
  PLAIT_ENTRY(clEnqueueCopyImageToBuffer,
              enqueued<copy_image_to_buffer, CL_COMMAND_COPY_IMAGE_TO_BUFFER>);
  PLAIT_ENTRY(clEnqueueCopyBufferToImage,
              enqueued<copy_buffer_to_image, CL_COMMAND_COPY_BUFFER_TO_IMAGE>);
  PLAIT_ENTRY(clEnqueueFillBuffer, enqueued<fill_buffer, CL_COMMAND_FILL_BUFFER>);
  PLAIT_ENTRY(clEnqueueFillImage, enqueued<fill_image, CL_COMMAND_FILL_IMAGE>);
  PLAIT_ENTRY(clEnqueueSVMMemcpy, enqueue_copy_memory<CL_COMMAND_SVM_MEMCPY>);
  PLAIT_ENTRY(clEnqueueSVMMemFill, enqueued<fill_memory, CL_COMMAND_SVM_MEMFILL>);
}

void add_enqueue_copy_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clEnqueueMemcpyINTEL, enqueue_copy_memory<CL_COMMAND_MEMCPY_INTEL>);
  PLAIT_EXTENSION(clEnqueueMemFillINTEL, enqueued<fill_memory, CL_COMMAND_MEMFILL_INTEL>);
  PLAIT_EXTENSION(clEnqueueMemsetINTEL, enqueue_set_memory);
}

}  // namespace plait::opencl
