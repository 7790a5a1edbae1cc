#pragma once

#include <cstdint>

namespace plait {

// What a device also implements if it can tell how much of its memory is left.
class MemoryGauge {
 public:
  // What could be allocated now, given all that this and other processes hold.
  virtual uint64_t free_bytes() = 0;

 protected:
  ~MemoryGauge() = default;
};

}  // namespace plait
