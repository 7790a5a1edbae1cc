#include "backend/cpu/host_memory.hpp"

#include <cstdlib>

#include <sys/mman.h>

#include "backend/common/host_machine.hpp"

namespace plait::backend::cpu {
namespace {

constexpr uint64_t page_bytes = 4096;
constexpr uint64_t huge_page_bytes = uint64_t{2} << 20;
constexpr uint64_t largest_heap_buffer = 16 << 10;
constexpr uint64_t largest_kept_arena = 64 << 20;

// Buffers start at different offsets from a page. Otherwise a kernel's a[i], b[i] and c[i] would
// compete for one set of each cache, and loads would wait for stores that only look related.
constexpr uint64_t stagger_positions = 16;
constexpr uint64_t stagger_step = page_bytes + 10 * memory_alignment;

[[noreturn]] void fail_to_allocate(uint64_t size) {
  fail(ErrorKind::OutOfHostMemory, "The system has no room for {} more bytes.", size);
}

class HostMemory : public Memory {
 public:
  explicit HostMemory(std::span<std::byte> bytes) : bytes_(bytes) {}

  uint64_t size() const final { return bytes_.size(); }
  std::byte* host_address() const final { return bytes_.data(); }

 private:
  std::span<std::byte> bytes_;
};

class HeapMemory final : public HostMemory {
 public:
  explicit HeapMemory(uint64_t size)
      : HostMemory({static_cast<std::byte*>(
                        std::aligned_alloc(memory_alignment, round_up(size + 1, memory_alignment))),
                    size}) {
    if (host_address() == nullptr) fail_to_allocate(size);
  }
  ~HeapMemory() override { std::free(host_address()); }
};

class PooledMemory final : public HostMemory {
 public:
  PooledMemory(BlockPool<Pages>& pool, Pages pages, uint64_t offset, uint64_t size)
      : HostMemory({pages.data() + offset, size}), pool_(pool), pages_(std::move(pages)) {}
  ~PooledMemory() override { pool_.give(std::move(pages_)); }

 private:
  BlockPool<Pages>& pool_;
  Pages pages_;
};

}  // namespace

Pages::Pages(uint64_t size) : size_(size) {
  const bool is_huge = size >= huge_page_bytes;
  const uint64_t length = is_huge ? size + huge_page_bytes : size;
  if (length < size) fail_to_allocate(size);
  void* start = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) fail_to_allocate(size);
  mapping_ = {start, Unmap{length}};
  data_ = static_cast<std::byte*>(start);
  if (is_huge) {
    data_ += -reinterpret_cast<uintptr_t>(start) % huge_page_bytes;
    madvise(data_, size, MADV_HUGEPAGE);
  }
}

void Pages::Unmap::operator()(void* start) const {
  munmap(start, length);
}

void Arena::grow(uint64_t size) try {
  pages_ = Pages();
  pages_ = Pages(std::max<uint64_t>(size, 256 << 10));
} catch (const Error&) {
  fail(ErrorKind::OutOfResources,
       "A kernel needs {} bytes of local and private memory for each thread, and the system has no "
       "room for that.",
       size);
}

void Arena::release_if_large() {
  if (pages_.size() > largest_kept_arena) pages_ = Pages();
}

Allocator::Allocator() : pool_(std::min(HostMachine::get().memory_bytes / 16, uint64_t{1} << 30)) {}

std::unique_ptr<Memory> Allocator::allocate(uint64_t size) {
  if (size <= largest_heap_buffer) return std::make_unique<HeapMemory>(size);
  if (size > INT64_MAX) fail_to_allocate(size);
  // Only on huge pages do the bits above a page's decide the cache set.
  const uint64_t span = size >= huge_page_bytes ? stagger_positions * stagger_step : page_bytes;
  const uint64_t offset = allocations_++ % stagger_positions * stagger_step % span;
  Pages pages = pool_.take(size + span, [](uint64_t bytes) { return Pages(bytes); });
  return std::make_unique<PooledMemory>(pool_, std::move(pages), offset, size);
}

std::unique_ptr<Memory> borrow_memory(std::span<std::byte> host) {
  return std::make_unique<HostMemory>(host);
}

}  // namespace plait::backend::cpu
