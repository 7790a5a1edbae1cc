#pragma once

#include "core/storage.hpp"

namespace plait::opencl {

struct Mapping {
  void* address = nullptr;
  core::Range range;
  core::Access access = core::Access::Read;
};

// The parts of one buffer that are mapped. Any thread may call it.
class Mappings {
 public:
  void add(const Mapping& mapping) {
    const std::scoped_lock lock(mutex_);
    all_.push_back(mapping);
  }

  std::optional<Mapping> take(const void* address) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(all_, address, &Mapping::address);
    if (found == all_.end()) return std::nullopt;
    const Mapping mapping = *found;
    all_.erase(found);
    return mapping;
  }

  size_t size() {
    const std::scoped_lock lock(mutex_);
    return all_.size();
  }

 private:
  std::mutex mutex_;
  std::vector<Mapping> all_;
};

}  // namespace plait::opencl
