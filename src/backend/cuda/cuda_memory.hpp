#pragma once

#include "backend/common/block_pool.hpp"
#include "backend/cuda/context.hpp"
#include "device/device.hpp"

namespace plait::backend::cuda {

// Device memory, or pinned host memory, which has the same address on both sides.
class Allocation {
 public:
  Allocation(Context& context, uint64_t size, MemoryKind kind);

  void* address() const { return address_.get(); }
  uint64_t size() const { return size_; }

 private:
  Owned<void> address_;
  uint64_t size_;
};

// The driver's own free waits for the whole device, so freed memory goes to a pool.
class MemoryPool {
 public:
  MemoryPool(Context& context, MemoryKind kind, uint64_t byte_limit)
      : context_(context), kind_(kind), blocks_(byte_limit) {}

  std::unique_ptr<Memory> allocate(uint64_t size);
  void clear() { blocks_.clear(); }

 private:
  Context& context_;
  MemoryKind kind_;
  BlockPool<Allocation> blocks_;
};

Address address_of(const Place& place);

}  // namespace plait::backend::cuda
