#pragma once

#include <functional>

#include "core/storage.hpp"

namespace plait::core {

// Bytes that any device can use. Memory is allocated on a device when a command first needs it
// there. Commands keep their buffers alive.
class Buffer {
 public:
  explicit Buffer(uint64_t size, const StorageOptions& options = {});
  // Holds what `host` holds, in place where a device can work there. Mappings point into it.
  explicit Buffer(std::span<std::byte> host, const StorageOptions& options = {});
  // A part of `parent`.
  Buffer(std::shared_ptr<Buffer> parent, const Range& range);

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  uint64_t size() const { return range_.size; }
  Storage& storage() const { return *storage_; }
  // Where the buffer lies in its storage.
  const Range& range() const { return range_; }

  // `callback` runs on Plait's callback thread once nothing uses the buffer, the latest first.
  void on_destruction(std::function<void()> callback);

 private:
  std::shared_ptr<Buffer> parent_;
  std::shared_ptr<Storage> storage_;
  Range range_;
  std::mutex mutex_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace plait::core
