#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace plait::backend::vulkan {

// Keeps objects that are slow to make, once their last user has let go. It outlives them all.
template <typename Item>
class Shelf {
 public:
  // A kept item, in the state in which it was left, or else `make()`.
  std::shared_ptr<Item> take(auto make) {
    std::unique_ptr<Item> item = remove_last();
    if (!item) item = std::make_unique<Item>(make());
    return {item.release(), [this](Item* it) { put_back(std::unique_ptr<Item>(it)); }};
  }

  // So that giving back never allocates.
  Shelf() { items_.reserve(most_items); }

 private:
  static constexpr size_t most_items = 256;

  std::unique_ptr<Item> remove_last() {
    const std::scoped_lock lock(mutex_);
    if (items_.empty()) return nullptr;
    std::unique_ptr<Item> item = std::move(items_.back());
    items_.pop_back();
    return item;
  }

  void put_back(std::unique_ptr<Item> item) {
    const std::scoped_lock lock(mutex_);
    if (items_.size() < most_items) items_.push_back(std::move(item));
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Item>> items_;
};

}  // namespace plait::backend::vulkan
