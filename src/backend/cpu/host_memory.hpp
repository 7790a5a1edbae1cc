#pragma once

#include <atomic>
#include <memory>

#include "backend/common/block_pool.hpp"
#include "device/device.hpp"

namespace plait::backend::cpu {

// Memory straight from the operating system, on huge pages if it is large enough.
class Pages {
 public:
  Pages() = default;
  // Throws OutOfHostMemory.
  explicit Pages(uint64_t size);

  std::byte* data() const { return data_; }
  uint64_t size() const { return size_; }

 private:
  struct Unmap {
    uint64_t length;
    void operator()(void* start) const;
  };

  std::unique_ptr<void, Unmap> mapping_;
  std::byte* data_ = nullptr;
  uint64_t size_ = 0;
};

// One thread's scratch memory for a kernel's local and private data.
class Arena {
 public:
  // Throws OutOfResources.
  std::byte* reserve(uint64_t size) {
    // A masked load that reaches into a missing page takes hundreds of cycles, as `a[id - 1]`
    // would.
    constexpr uint64_t margin = 256;
    if (size + margin > pages_.size()) grow(size + margin);
    return pages_.data() + margin;
  }
  void release_if_large();

 private:
  void grow(uint64_t size);

  Pages pages_;
};

class Allocator {
 public:
  Allocator();

  std::unique_ptr<Memory> allocate(uint64_t size);

 private:
  BlockPool<Pages> pool_;
  std::atomic<uint32_t> allocations_ = 0;
};

std::unique_ptr<Memory> borrow_memory(std::span<std::byte> host);

}  // namespace plait::backend::cpu
