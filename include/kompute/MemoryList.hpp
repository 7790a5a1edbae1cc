#pragma once

#include "kompute/Tensor.hpp"

namespace kp {

// A parameter that is a list of tensors or images. Release 0.9.0 of Kompute spells it as a vector
// of Tensor and later ones as a vector of Memory: this is made from both, and turns into both.
class MemoryList {
 public:
  using Items = std::vector<std::shared_ptr<Memory>>;

  MemoryList() = default;
  MemoryList(std::initializer_list<std::shared_ptr<Memory>> items) : mItems(items) { check(); }
  template <typename T, std::enable_if_t<std::is_base_of<Memory, T>::value, int> = 0>
  MemoryList(const std::vector<std::shared_ptr<T>>& items) : mItems(items.begin(), items.end()) {
    check();
  }

  operator const Items&() const { return mItems; }
  operator std::vector<std::shared_ptr<Tensor>>() const {
    std::vector<std::shared_ptr<Tensor>> tensors;
    for (const std::shared_ptr<Memory>& item : mItems) {
      if (item->type() != Memory::Type::eTensor) {
        throw std::runtime_error("A list that must hold only tensors holds an image.");
      }
      tensors.push_back(std::static_pointer_cast<Tensor>(item));
    }
    return tensors;
  }

  size_t size() const { return mItems.size(); }
  bool empty() const { return mItems.empty(); }
  const std::shared_ptr<Memory>& operator[](size_t index) const { return mItems[index]; }
  Items::const_iterator begin() const { return mItems.begin(); }
  Items::const_iterator end() const { return mItems.end(); }

  // Throws if `operation` was given fewer than `least`.
  void requireAtLeast(size_t least, const char* operation) const {
    if (size() >= least) return;
    throw std::runtime_error(std::string(operation) + " needs at least " + std::to_string(least) +
                             " tensors or images, but was given " + std::to_string(size()) + ".");
  }

 private:
  void check() const {
    for (const auto& item : mItems) detail::alive(item, "A list of tensors holds a null pointer.");
  }

  Items mItems;
};

}  // namespace kp
