#pragma once

#include <algorithm>
#include <memory>
#include <vector>

namespace kp {
namespace detail {

// The objects of one kind that a manager is to destroy. It does not keep them alive.
template <typename Base>
class Managed {
 public:
  void add(const std::shared_ptr<Base>& object) {
    if (mObjects.size() == mObjects.capacity()) {
      forgetDead();
      mObjects.reserve(2 * mObjects.size() + 16);
    }
    mObjects.push_back(object);
  }

  void forgetDead() {
    const auto isDead = [](const std::weak_ptr<Base>& object) { return object.expired(); };
    mObjects.erase(std::remove_if(mObjects.begin(), mObjects.end(), isDead), mObjects.end());
  }

  void destroy() {
    for (const std::weak_ptr<Base>& weak : mObjects) {
      if (const std::shared_ptr<Base> object = weak.lock()) object->destroy();
    }
    mObjects.clear();
  }

 private:
  std::vector<std::weak_ptr<Base>> mObjects;
};

}  // namespace detail
}  // namespace kp
