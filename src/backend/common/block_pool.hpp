#pragma once

#include <algorithm>
#include <bit>
#include <list>
#include <map>
#include <mutex>

#include "backend/common/waiting.hpp"
#include "base/error.hpp"

namespace plait::backend {

// Keeps freed blocks of memory for reuse, up to a number of bytes, beyond which the oldest go.
// A Block is movable, has a `size()` and frees its memory when destroyed.
template <typename Block>
class BlockPool {
 public:
  explicit BlockPool(uint64_t byte_limit) : byte_limit_(byte_limit) {}

  // A block of at least `size` bytes, kept or from `make(bytes)`. If that throws, the pool gives
  // back all that it keeps and tries once more.
  template <std::invocable<uint64_t> Make>
  Block take(uint64_t size, Make make) {
    if (mark_.is_inherited()) return make(size);
    const uint64_t bytes = size_class(size);
    if (std::list<Block> kept = remove(bytes); !kept.empty()) return std::move(kept.front());
    try {
      return make(bytes);
    } catch (const Error&) {
      clear();
      return make(size);
    }
  }

  void give(Block block) noexcept try {
    if (mark_.is_inherited() || block.size() > byte_limit_) return;
    std::list<Block> outside;  // Destroyed after the lock is released.
    outside.push_back(std::move(block));
    const std::scoped_lock lock(mutex_);
    by_size_.emplace(outside.front().size(), outside.begin());
    bytes_ += outside.front().size();
    by_age_.splice(by_age_.end(), outside);
    while (bytes_ > byte_limit_) move_out(by_size_.lower_bound(by_age_.front().size()), outside);
  } catch (const std::bad_alloc&) {
    return;  // The block is freed instead of kept.
  }

  void clear() {
    std::list<Block> outside;
    const std::scoped_lock lock(mutex_);
    while (!by_size_.empty()) move_out(by_size_.begin(), outside);
  }

 private:
  // Among equal sizes, the oldest comes first.
  using Index = std::multimap<uint64_t, typename std::list<Block>::iterator>;

  // Sixteen classes to each doubling.
  static uint64_t size_class(uint64_t size) {
    return std::max(size, round_up(size, std::max<uint64_t>(std::bit_floor(size) / 16, 512)));
  }

  std::list<Block> remove(uint64_t bytes) {
    std::list<Block> outside;
    const std::scoped_lock lock(mutex_);
    const auto [first, end] = by_size_.equal_range(bytes);
    if (first != end) move_out(std::prev(end), outside);
    return outside;
  }

  void move_out(typename Index::iterator entry, std::list<Block>& outside) {
    bytes_ -= entry->first;
    outside.splice(outside.end(), by_age_, entry->second);
    by_size_.erase(entry);
  }

  const uint64_t byte_limit_;
  const ProcessMark mark_;  // After a fork the mutex may be held for good.
  std::mutex mutex_;
  std::list<Block> by_age_;
  Index by_size_;
  uint64_t bytes_ = 0;
};

}  // namespace plait::backend
