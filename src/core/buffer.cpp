#include "core/buffer.hpp"

#include "core/service_thread.hpp"

namespace plait::core {

Buffer::Buffer(uint64_t size, const StorageOptions& options)
    : storage_(std::make_shared<Storage>(size, nullptr, options)), range_{0, size} {}

Buffer::Buffer(std::span<std::byte> host, const StorageOptions& options)
    : storage_(std::make_shared<Storage>(host.size(), host.data(), options)),
      range_{0, host.size()} {}

Buffer::Buffer(std::shared_ptr<Buffer> parent, const Range& range)
    : parent_(std::move(parent)),
      storage_(parent_->storage_),
      range_{parent_->range_.offset + range.offset, range.size} {}

Buffer::~Buffer() {
  storage_.reset();  // A callback may free the host memory that devices have adopted.
  post_destructor_callbacks(std::move(callbacks_));
}

void Buffer::on_destruction(std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  callbacks_.push_back(std::move(callback));
}

}  // namespace plait::core
