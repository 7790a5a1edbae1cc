#include "backend/cuda/cuda_memory.hpp"

namespace plait::backend::cuda {
namespace {

class CudaMemory final : public Memory {
 public:
  CudaMemory(BlockPool<Allocation>& pool, Allocation block, uint64_t size, MemoryKind kind)
      : pool_(pool), block_(std::move(block)), size_(size), kind_(kind) {}
  ~CudaMemory() override { pool_.give(std::move(block_)); }

  uint64_t size() const override { return size_; }
  std::byte* host_address() const override {
    return kind_ == MemoryKind::Host ? static_cast<std::byte*>(block_.address()) : nullptr;
  }
  Address address() const override { return reinterpret_cast<Address>(block_.address()); }

 private:
  BlockPool<Allocation>& pool_;
  Allocation block_;
  uint64_t size_;
  MemoryKind kind_;
};

void free_device_memory(const Scope& cuda, void* address) {
  cuda->cuMemFree_v2(reinterpret_cast<Address>(address));
}

}  // namespace

Allocation::Allocation(Context& context, uint64_t size, MemoryKind kind) : size_(size) {
  const Scope cuda(context);
  if (kind == MemoryKind::Device) {
    Address address = 0;
    cuda->check(cuda->cuMemAlloc_v2(&address, size), fmt::format("allocate {} bytes", size));
    address_ = {reinterpret_cast<void*>(address), {&context, free_device_memory}};
    return;
  }
  void* address = nullptr;
  const Result result = cuda->cuMemHostAlloc(&address, size, host_alloc_portable_and_mapped);
  if (result == Result::OutOfMemory) {
    fail(ErrorKind::OutOfHostMemory, "The system has no room for {} bytes of pinned memory.", size);
  }
  cuda->check(result, "allocate pinned memory");
  address_ = own<&Driver::cuMemFreeHost>(cuda, address);
}

std::unique_ptr<Memory> MemoryPool::allocate(uint64_t size) {
  Allocation block = blocks_.take(std::max<uint64_t>(size, 1), [&](uint64_t bytes) {
    return Allocation(context_, bytes, kind_);
  });
  return std::make_unique<CudaMemory>(blocks_, std::move(block), size, kind_);
}

Address address_of(const Place& place) {
  return place.offset + (place.memory != nullptr ? place.memory->address()
                                                 : reinterpret_cast<Address>(place.host));
}

}  // namespace plait::backend::cuda
