// Copies and fills by the host's processor, in parts that threads can share.
#pragma once

#include "device/device.hpp"

namespace plait::backend {

// Whether written data goes through the cache, or around it because it would not stay anyway.
enum class Stores { Cached, Streamed };

// Both sides must be addressable by the host. Bytes are numbered row after row.
void copy_bytes(const Copy& copy, uint64_t first, uint64_t end, Stores stores);

class FillPattern {
 public:
  static constexpr size_t max_bytes = 128;

  explicit FillPattern(ByteView pattern);

  // `to` must be at the start of a repetition.
  void write(std::byte* to, uint64_t size, Stores stores) const;

 private:
  std::array<std::byte, 2 * max_bytes> repeated_;  // Twice, so that it can be read at any phase.
};

}  // namespace plait::backend
