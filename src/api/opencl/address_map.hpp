#pragma once

#include <map>
#include <shared_mutex>

#include <CL/cl_ext.h>

#include "api/opencl/mappings.hpp"
#include "core/buffer.hpp"

namespace plait::opencl {

// A buffer that programs name by pointers.
struct Allocation {
  uint64_t address = 0;
  std::shared_ptr<core::Buffer> buffer;
  // As cl_intel_unified_shared_memory tells of it.
  cl_unified_shared_memory_type_intel type = CL_MEM_TYPE_UNKNOWN_INTEL;
  cl_device_id device = nullptr;
  cl_mem_alloc_flags_intel flags = 0;
  const Device* owner = nullptr;       // Null unless it lies in the memory of one device.
  std::shared_ptr<Mappings> mappings;  // Null unless it is coarse-grained.
};

inline uint64_t address_of(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

// Finds the allocation that an address lies in. Any thread may call it.
class AddressMap {
 public:
  void add(Allocation allocation);
  // Does nothing unless `buffer` is what starts there.
  void remove(uint64_t address, const core::Buffer& buffer);
  // Its buffer is null if there is none.
  Allocation find(uint64_t address) const;
  void collect_owned_by(const Device& device,
                        std::vector<std::shared_ptr<core::Buffer>>& buffers) const;

 private:
  std::atomic<bool> was_used_ = false;  // Most programs have no allocation, and need no lock.
  mutable std::shared_mutex mutex_;
  std::multimap<uint64_t, Allocation> by_address_;  // Two buffers can use the same host memory.
};

}  // namespace plait::opencl
