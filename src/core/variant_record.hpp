#pragma once

#include <chrono>

#include "base/disk_cache.hpp"
#include "device/launch_facts.hpp"

namespace plait::core {

// What one process has learnt about a kernel on a device, kept in the disk cache for the next.
struct VariantRecord {
  std::chrono::nanoseconds compile_time{0};
  std::vector<LaunchFacts> variants;  // The oldest first.

  // An empty record if the cache has none.
  static VariantRecord load(const DiskCache& cache, const Digest& key);
  void store(const DiskCache& cache, const Digest& key) const;
};

}  // namespace plait::core
