#include "backend/cuda/encode.hpp"

#include <cstring>

#include "backend/common/shapes.hpp"

namespace plait::backend::cuda {
namespace {

constexpr uint64_t largest_pitch = INT32_MAX;
constexpr unsigned fill_threads = 256;
constexpr uint64_t fill_words_per_thread = 16;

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

Result start_fill(Gpu& gpu, const Scope& cuda, StreamHandle* stream, const Fill& fill) {
  const ByteView period = shortest_period(fill.pattern);
  std::array<uint64_t, 16> pattern{};
  std::memcpy(pattern.data(), period.data(), period.size());
  Address start = fill.memory->address() + fill.offset;
  if (period.size() == 1) return cuda->cuMemsetD8Async(start, pattern[0], fill.size, stream);
  if (period.size() == 2) return cuda->cuMemsetD16Async(start, pattern[0], fill.size / 2, stream);
  if (period.size() == 4) return cuda->cuMemsetD32Async(start, pattern[0], fill.size / 4, stream);

  uint64_t words = fill.size / sizeof(uint64_t);
  uint64_t mask = period.size() / sizeof(uint64_t) - 1;
  std::array<void*, 4> parameters{&start, &words, &mask, pattern.data()};
  return cuda->cuLaunchKernel(gpu.fill_kernel(),
                              divide_up(words, fill_threads * fill_words_per_thread), 1, 1,
                              fill_threads, 1, 1, 0, stream, parameters.data(), nullptr);
}

}  // namespace

void encode(Gpu& gpu, const Scope& cuda, StreamHandle* stream, const Command& command,
            Beacon beacon) {
  if (const auto* dispatch = std::get_if<Dispatch>(&command)) {
    static_cast<const CudaCode*>(dispatch->code)->launch(cuda, stream, *dispatch, beacon);
  } else if (const auto* copy = std::get_if<Copy>(&command)) {
    encode_copy(cuda, stream, join_rows(*copy));
  } else if (const Fill& fill = std::get<Fill>(command); fill.size != 0) {
    cuda->check(start_fill(gpu, cuda, stream, fill), "fill memory");
  }
}

}  // namespace plait::backend::cuda
