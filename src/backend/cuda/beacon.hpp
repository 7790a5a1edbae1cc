#pragma once

#include <atomic>

#include "backend/cuda/driver.hpp"
#include "device/device.hpp"

namespace plait::backend::cuda {

// A word of pinned memory in which the GPU reports its progress.
class Beacon {
 public:
  static constexpr uint64_t bytes = 64;  // A cache line, so that polling one disturbs no other.

  Beacon(const Memory& pinned, size_t index)
      : word_(reinterpret_cast<uint64_t*>(pinned.host_address() + index * bytes)) {
    word() = 0;
  }

  Address address() const { return reinterpret_cast<Address>(word_); }
  std::atomic_ref<uint64_t> word() const { return std::atomic_ref(*word_); }

 private:
  uint64_t* word_;
};

}  // namespace plait::backend::cuda
