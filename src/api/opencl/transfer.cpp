#include "api/opencl/transfer.hpp"

#include <bit>

namespace plait::opencl {
namespace {

using core::Region;

constexpr size_t largest_pattern = 128;

// a * b + c
uint64_t checked_address(uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result),
          CL_INVALID_VALUE, "The origin, region and pitches reach beyond any address.");
  return result;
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

}  // namespace

Size3 checked_extent(const size_t* region) {
  require(region != nullptr, CL_INVALID_VALUE, "The region is null.");
  require(region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE,
          "The region ({}, {}, {}) has a side of 0.", region[0], region[1], region[2]);
  return {region[0], region[1], region[2]};
}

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

ByteView checked_pattern(const void* pattern, size_t pattern_size, uint64_t place, size_t size) {
  require(pattern != nullptr, CL_INVALID_VALUE, "The pattern is null.");
  require(std::has_single_bit(pattern_size) && pattern_size <= largest_pattern, CL_INVALID_VALUE,
          "The pattern's size ({}) must be a power of two up to {}.", pattern_size,
          largest_pattern);
  require(place % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
          "The start ({}) and the size ({}) must be multiples of the pattern's size ({}).", place,
          size, pattern_size);
  return {static_cast<const std::byte*>(pattern), pattern_size};
}

Transfer without_overlap(Transfer transfer) {
  require(!overlap(transfer.from, transfer.to, transfer.extent), CL_MEM_COPY_OVERLAP,
          "The source (at offset {}) and the destination (at offset {}) overlap.",
          transfer.from.offset, transfer.to.offset);
  return transfer;
}

Transfer copy_buffer(cl_context context, cl_mem source, cl_mem destination, size_t source_offset,
                     size_t destination_offset, size_t size) {
  const Size3 extent{size, 1, 1};
  return without_overlap(
      {in_buffer(checked_buffer(context, source), {.offset = source_offset}, extent),
       in_buffer(checked_buffer(context, destination), {.offset = destination_offset}, extent),
       extent});
}

Transfer copy_buffer_rect(cl_context context, cl_mem source, cl_mem destination,
                          const size_t* source_origin, const size_t* destination_origin,
                          const size_t* region, size_t source_row_pitch, size_t source_slice_pitch,
                          size_t destination_row_pitch, size_t destination_slice_pitch) {
  checked_buffer(context, source);
  checked_buffer(context, destination);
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
  return without_overlap({from, to, extent});
}

Filling fill_buffer(cl_context context, cl_mem buffer, const void* pattern, size_t pattern_size,
                    size_t offset, size_t size) {
  const core::Range range = checked_range(checked_buffer(context, buffer), offset, size);
  return {buffer->core, range, checked_pattern(pattern, pattern_size, offset, size)};
}

// Coarse-grained memory is not mapped meanwhile, so the device may use its own copy.
Transfer copy_memory(cl_context context, void* destination, const void* source, size_t size) {
  const Size3 extent{size, 1, 1};
  if (size == 0) return {{}, {}, extent};
  Transfer transfer{at_pointer(context, source, extent), at_pointer(context, destination, extent),
                    extent};
  require(!core::Range{address_of(source), size}.overlaps({address_of(destination), size}),
          CL_MEM_COPY_OVERLAP, "The {} bytes at {} overlap those at {}.", size, source,
          destination);
  transfer.from.is_by_address = transfer.to.is_by_address = false;
  return transfer;
}

Filling fill_memory(cl_context context, void* pointer, const void* pattern, size_t pattern_size,
                    size_t size) {
  const ByteView bytes = checked_pattern(pattern, pattern_size, address_of(pointer), size);
  if (size == 0) return {nullptr, {}, bytes};
  const Region region = at_pointer(context, pointer, {size, 1, 1});
  if (region.buffer) return {region.buffer, {region.offset, size}, bytes};
  const core::StorageOptions in_place{.sharing = core::Sharing::Fine};
  return {std::make_shared<core::Buffer>(std::span(region.host, size), in_place),
          {0, size},
          bytes,
          true};
}

void Filling::check_reach(const Device& device) const {
  require(!is_system_memory || device.info().shares_host_memory, CL_INVALID_VALUE,
          "The memory to be filled is not an allocation of the context, so {} cannot reach it.",
          device.info().name);
}

}  // namespace plait::opencl
