#include "backend/cuda/encode.hpp"

#include <bit>
#include <cstring>

#include "backend/common/shapes.hpp"
#include "backend/cuda/helper_kernel.hpp"

namespace plait::backend::cuda {
namespace {

constexpr uint64_t largest_pitch = INT32_MAX;
// Beyond these, the driver's own way is as quick, and leaves the multiprocessors free.
constexpr uint64_t most_units_over_bus = 8 << 10;
constexpr uint64_t most_units = 256 << 10;

BoxCopy::Side side_of(const Place& place, const Size3& extent) {
  return {.address = address_of(place),
          .pitch = place.row_pitch,
          .height = extent[2] == 1 ? extent[1] : place.slice_pitch / place.row_pitch};
}

// The driver wants pitches that fit an int, and slices that are whole rows apart.
Size3 largest_box(const Copy& copy) {
  Size3 box = copy.extent;
  for (const Place& side : {copy.from, copy.to}) {
    if (side.row_pitch > largest_pitch || side.row_pitch < box[0]) return {box[0], 1, 1};
    if (side.slice_pitch % side.row_pitch != 0 || side.slice_pitch < side.row_pitch * box[1]) {
      box[2] = 1;
    }
  }
  return box;
}

void encode_copy(const Scope& cuda, StreamHandle* stream, const Copy& whole) {
  if (volume(whole.extent) == 0) return;
  for_each_box(whole.extent, largest_box(whole), [&](const Size3& origin, const Size3& extent) {
    const Copy part = part_of(whole, origin, extent);
    if (extent[1] * extent[2] == 1) {
      cuda->check(
          cuda->cuMemcpyAsync(address_of(part.to), address_of(part.from), extent[0], stream),
          "copy memory");
    } else {
      const BoxCopy box{side_of(part.from, extent), side_of(part.to, extent), extent};
      cuda->check(cuda->cuMemcpy3DAsync_v2(&box, stream), "copy a rectangle");
    }
  });
}

ByteView shortest_period(ByteView pattern) {
  for (size_t half = pattern.size() / 2;
       half != 0 && std::ranges::equal(pattern.first(half), pattern.last(half)); half /= 2) {
    pattern = pattern.first(half);
  }
  return pattern;
}

uint64_t alignment_of(uint64_t bits) {
  return uint64_t{1} << std::countr_zero(bits | 16);
}

std::optional<HelperArguments> for_helper(const Copy& copy) {
  const uint64_t bytes = copy.extent[0];
  if (copy.from.memory == nullptr || copy.to.memory == nullptr || volume(copy.extent) != bytes ||
      bytes == 0) {
    return std::nullopt;
  }
  const Address to = address_of(copy.to);
  const Address from = address_of(copy.from);
  const uint64_t alignment = alignment_of(to | from | bytes);
  const uint64_t unit = alignment == 16 ? 16 : alignment >= 4 ? 4 : 1;
  const bool crosses_bus =
      copy.from.memory->host_address() != nullptr || copy.to.memory->host_address() != nullptr;
  if (bytes / unit > (crosses_bus ? most_units_over_bus : most_units)) return std::nullopt;
  return HelperArguments{to, from, bytes, unit};
}

// The driver fills only with up to four bytes.
std::optional<HelperArguments> for_helper(const Fill& fill) {
  const Address to = fill.memory->address() + fill.offset;
  const uint64_t unit = std::min<uint64_t>(alignment_of(to | fill.size), 8);
  if (fill.size == 0 || unit < 4 ||
      (fill.size / unit > most_units && shortest_period(fill.pattern).size() <= 4)) {
    return std::nullopt;
  }
  HelperArguments arguments{to, 0, fill.size, unit};
  for (size_t at = 0; at < arguments.pattern.size(); ++at) {
    arguments.pattern[at] = fill.pattern[at & (fill.pattern.size() - 1)];
  }
  return arguments;
}

std::optional<HelperArguments> for_helper(const Command& command) {
  if (const auto* copy = std::get_if<Copy>(&command)) return for_helper(join_rows(*copy));
  if (const auto* fill = std::get_if<Fill>(&command)) return for_helper(*fill);
  return std::nullopt;
}

Result start_fill(const Scope& cuda, StreamHandle* stream, const Fill& fill) {
  const ByteView period = shortest_period(fill.pattern);
  uint32_t value = 0;
  std::memcpy(&value, period.data(), period.size());
  const Address start = fill.memory->address() + fill.offset;
  if (period.size() == 1) return cuda->cuMemsetD8Async(start, value, fill.size, stream);
  if (period.size() == 2) return cuda->cuMemsetD16Async(start, value, fill.size / 2, stream);
  return cuda->cuMemsetD32Async(start, value, fill.size / 4, stream);
}

}  // namespace

bool runs_as_kernels(const Command& command) {
  return std::holds_alternative<Dispatch>(command) || for_helper(command).has_value();
}

void encode_kernels(Gpu& gpu, const Command& command, LaunchList& launches) {
  if (const auto* dispatch = std::get_if<Dispatch>(&command)) {
    static_cast<const CudaCode*>(dispatch->code)->encode(*dispatch, launches);
  } else {
    add_helper(gpu.helper(), for_helper(command).value(), launches);
  }
}

void start_transfer(const Scope& cuda, StreamHandle* stream, const Command& command) {
  if (const auto* copy = std::get_if<Copy>(&command)) {
    encode_copy(cuda, stream, join_rows(*copy));
  } else if (const Fill& fill = std::get<Fill>(command); fill.size != 0) {
    cuda->check(start_fill(cuda, stream, fill), "fill memory");
  }
}

}  // namespace plait::backend::cuda
