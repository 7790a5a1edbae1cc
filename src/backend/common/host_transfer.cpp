#include "backend/common/host_transfer.hpp"

#include <algorithm>
#include <cstring>

#include "backend/common/architecture.hpp"

namespace plait::backend {
namespace {

constexpr uint64_t least_streamed_bytes = 1024;

uint64_t bytes_to_next_line(const std::byte* address) {
  return -reinterpret_cast<uintptr_t>(address) % cache_line_bytes;
}

void copy_run(std::byte* to, const std::byte* from, uint64_t size, Stores stores) {
  if (stores == Stores::Cached || size < least_streamed_bytes) {
    std::memmove(to, from, size);
    return;
  }
  const uint64_t head = bytes_to_next_line(to);
  const uint64_t lines = (size - head) / cache_line_bytes;
  const uint64_t tail = head + lines * cache_line_bytes;
  std::memmove(to, from, head);
  stream_lines(to + head, from + head, lines);
  std::memmove(to + tail, from + tail, size - tail);
}

std::byte* start_of_row(const Place& place, uint64_t row, uint64_t slice) {
  std::byte* base = place.memory != nullptr ? place.memory->host_address() : place.host;
  return base + place.offset + row * place.row_pitch + slice * place.slice_pitch;
}

}  // namespace

void copy_bytes(const Copy& copy, uint64_t first, uint64_t end, Stores stores) {
  if (first == end) return;
  const uint64_t width = copy.extent[0];
  const uint64_t rows = copy.extent[1];
  uint64_t column = first % width;
  uint64_t row = first / width % rows;
  uint64_t slice = first / width / rows;
  for (uint64_t left = end - first; left != 0; column = 0) {
    const uint64_t size = std::min(left, width - column);
    copy_run(start_of_row(copy.to, row, slice) + column,
             start_of_row(copy.from, row, slice) + column, size, stores);
    left -= size;
    if (++row == rows) {
      row = 0;
      ++slice;
    }
  }
  if (stores == Stores::Streamed) finish_streaming();
}

FillPattern::FillPattern(ByteView pattern) {
  std::ranges::copy(pattern, repeated_.begin());
  for (size_t size = pattern.size(); size < repeated_.size(); size *= 2) {
    std::copy_n(repeated_.begin(), size, repeated_.begin() + size);
  }
}

void FillPattern::write(std::byte* to, uint64_t size, Stores stores) const {
  const uint64_t head = std::min(size, bytes_to_next_line(to));
  std::memcpy(to, repeated_.data(), head);
  std::array<std::byte, max_bytes> block;
  std::memcpy(block.data(), repeated_.data() + head, max_bytes);
  uint64_t done = head;
  if (stores == Stores::Streamed) {
    for (; size - done >= max_bytes; done += max_bytes) {
      stream_lines(to + done, block.data(), max_bytes / cache_line_bytes);
    }
    finish_streaming();
  }
  for (; size - done >= max_bytes; done += max_bytes) {
    std::memcpy(to + done, block.data(), max_bytes);
  }
  std::memcpy(to + done, repeated_.data() + head, size - done);
}

}  // namespace plait::backend
