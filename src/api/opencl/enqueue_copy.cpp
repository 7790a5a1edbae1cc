// Reads, writes, copies and fills.
#include <bit>

#include "api/opencl/enqueue.hpp"
#include "api/opencl/entry.hpp"

namespace plait::opencl {
namespace {

using core::Access;
using core::Region;

constexpr size_t largest_pattern = 128;

Region in_buffer(const _cl_mem& buffer, size_t offset, size_t size) {
  return {.buffer = buffer.core, .offset = checked_range(buffer, offset, size).offset};
}

Region on_host(const void* pointer, Region region = {}) {
  require(pointer != nullptr, CL_INVALID_VALUE, "The pointer to host memory is null.");
  region.host = static_cast<std::byte*>(const_cast<void*>(pointer));
  return region;
}

Size3 checked_extent(const size_t* region) {
  require(region != nullptr, CL_INVALID_VALUE, "The region is null.");
  require(region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE,
          "The region ({}, {}, {}) has a side of 0.", region[0], region[1], region[2]);
  return {region[0], region[1], region[2]};
}

// a * b + c
uint64_t checked_address(uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result),
          CL_INVALID_VALUE, "The origin, region and pitches reach beyond any address.");
  return result;
}

// One side of a rectangular copy. A pitch of zero stands for no gaps.
Region rectangle(const size_t* origin, const Size3& extent, size_t row_pitch, size_t slice_pitch) {
  require(origin != nullptr, CL_INVALID_VALUE, "An origin is null.");
  if (row_pitch == 0) row_pitch = extent[0];
  require(row_pitch >= extent[0], CL_INVALID_VALUE,
          "The row pitch ({}) is less than the bytes in a row ({}).", row_pitch, extent[0]);
  const uint64_t slice_bytes = checked_address(extent[1], row_pitch, 0);
  if (slice_pitch == 0) slice_pitch = slice_bytes;
  require(slice_pitch >= slice_bytes && slice_pitch % row_pitch == 0, CL_INVALID_VALUE,
          "The slice pitch ({}) must be at least {} and a multiple of the row pitch ({}).",
          slice_pitch, slice_bytes, row_pitch);
  const uint64_t offset =
      checked_address(origin[2], slice_pitch, checked_address(origin[1], row_pitch, origin[0]));
  checked_address(extent[2], slice_pitch, offset);
  return {.offset = offset, .row_pitch = row_pitch, .slice_pitch = slice_pitch};
}

Region in_buffer(const _cl_mem& buffer, Region region, const Size3& extent) {
  checked_range(buffer, region.offset, core::bounds(region, extent).size);
  region.buffer = buffer.core;
  return region;
}

// The rows of each side lie in rising order, so one pass over both finds any that meet.
bool overlap(const Region& a, const Region& b, const Size3& extent) {
  if (&a.buffer->storage() != &b.buffer->storage()) return false;
  const auto row = [&](const Region& side, uint64_t index) {
    return core::Range{side.buffer->range().offset + side.offset +
                           index / extent[1] * side.slice_pitch +
                           index % extent[1] * side.row_pitch,
                       extent[0]};
  };
  const uint64_t rows = extent[1] * extent[2];
  for (uint64_t in_a = 0, in_b = 0; in_a < rows && in_b < rows;) {
    if (row(a, in_a).overlaps(row(b, in_b))) return true;
    ++(row(a, in_a).offset < row(b, in_b).offset ? in_a : in_b);
  }
  return false;
}

void copy_between_buffers(const Enqueue& call, cl_command_type type, const Region& from,
                          const Region& to, const Size3& extent) {
  require(!overlap(from, to, extent), CL_MEM_COPY_OVERLAP,
          "The source (at offset {}) and the destination (at offset {}) overlap.", from.offset,
          to.offset);
  call.done(type, call.queue().copy(from, to, extent, call.order()));
}

const _cl_mem& for_host(const Enqueue& call, cl_mem buffer, Access access) {
  require_host_access(call.checked_buffer(buffer), access);
  return *buffer;
}

void read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                 size_t size, void* pointer, cl_uint wait_count, const cl_event* wait_list,
                 cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const Region from = in_buffer(for_host(call, buffer, Access::Read), offset, size);
  call.done(CL_COMMAND_READ_BUFFER,
            call.queue().copy(from, on_host(pointer), {size, 1, 1}, call.order(blocking)));
}

void write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                  size_t size, const void* pointer, cl_uint wait_count, const cl_event* wait_list,
                  cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const Region to = in_buffer(for_host(call, buffer, Access::Overwrite), offset, size);
  call.done(CL_COMMAND_WRITE_BUFFER,
            call.queue().copy(on_host(pointer), to, {size, 1, 1}, call.order(blocking)));
}

void copy_buffer(cl_command_queue queue, cl_mem source, cl_mem destination, size_t source_offset,
                 size_t destination_offset, size_t size, cl_uint wait_count,
                 const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const Region from = in_buffer(call.checked_buffer(source), source_offset, size);
  const Region to = in_buffer(call.checked_buffer(destination), destination_offset, size);
  copy_between_buffers(call, CL_COMMAND_COPY_BUFFER, from, to, {size, 1, 1});
}

template <Access BufferAccess>
void transfer_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                        const size_t* buffer_origin, const size_t* host_origin,
                        const size_t* region, size_t buffer_row_pitch, size_t buffer_slice_pitch,
                        size_t host_row_pitch, size_t host_slice_pitch, const void* pointer,
                        cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  for_host(call, buffer, BufferAccess);
  const Size3 extent = checked_extent(region);
  const Region inside = in_buffer(
      *buffer, rectangle(buffer_origin, extent, buffer_row_pitch, buffer_slice_pitch), extent);
  const Region outside =
      on_host(pointer, rectangle(host_origin, extent, host_row_pitch, host_slice_pitch));
  constexpr bool reads = BufferAccess == Access::Read;
  call.done(reads ? CL_COMMAND_READ_BUFFER_RECT : CL_COMMAND_WRITE_BUFFER_RECT,
            call.queue().copy(reads ? inside : outside, reads ? outside : inside, extent,
                              call.order(blocking)));
}

void copy_rectangle(cl_command_queue queue, cl_mem source, cl_mem destination,
                    const size_t* source_origin, const size_t* destination_origin,
                    const size_t* region, size_t source_row_pitch, size_t source_slice_pitch,
                    size_t destination_row_pitch, size_t destination_slice_pitch,
                    cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  call.checked_buffer(source);
  call.checked_buffer(destination);
  const Size3 extent = checked_extent(region);
  const Region from = in_buffer(
      *source, rectangle(source_origin, extent, source_row_pitch, source_slice_pitch), extent);
  const Region to = in_buffer(
      *destination,
      rectangle(destination_origin, extent, destination_row_pitch, destination_slice_pitch),
      extent);
  require(source != destination ||
              (from.row_pitch == to.row_pitch && from.slice_pitch == to.slice_pitch),
          CL_INVALID_VALUE, "A copy within one buffer must have the same pitches on both sides.");
  copy_between_buffers(call, CL_COMMAND_COPY_BUFFER_RECT, from, to, extent);
}

void fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                 size_t offset, size_t size, cl_uint wait_count, const cl_event* wait_list,
                 cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const core::Range range = checked_range(call.checked_buffer(buffer), offset, size);
  require(pattern != nullptr, CL_INVALID_VALUE, "The pattern is null.");
  require(std::has_single_bit(pattern_size) && pattern_size <= largest_pattern, CL_INVALID_VALUE,
          "The pattern's size ({}) must be a power of two up to {}.", pattern_size,
          largest_pattern);
  require(offset % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
          "The offset ({}) and the size ({}) must be multiples of the pattern's size ({}).", offset,
          size, pattern_size);
  const ByteView bytes(static_cast<const std::byte*>(pattern), pattern_size);
  call.done(CL_COMMAND_FILL_BUFFER, call.queue().fill(buffer->core, range, bytes, call.order()));
}

}  // namespace

void add_enqueue_copy_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clEnqueueReadBuffer, read_buffer);
  PLAIT_ENTRY(clEnqueueWriteBuffer, write_buffer);
  PLAIT_ENTRY(clEnqueueCopyBuffer, copy_buffer);
  PLAIT_ENTRY(clEnqueueReadBufferRect, transfer_rectangle<Access::Read>);
  PLAIT_ENTRY(clEnqueueWriteBufferRect, transfer_rectangle<Access::Overwrite>);
  PLAIT_ENTRY(clEnqueueCopyBufferRect, copy_rectangle);
  PLAIT_ENTRY(clEnqueueFillBuffer, fill_buffer);
}

}  // namespace plait::opencl
