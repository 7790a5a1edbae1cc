// What the operating system says of this machine.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <sched.h>

#include "base/bytes.hpp"

namespace plait::backend {

// The limits that a process's control groups, of either version, and their parents set.
struct CgroupLimits {
  std::optional<uint64_t> cores;  // The quota of processor time, rounded up.
  std::optional<uint64_t> memory_bytes;

  static CgroupLimits read(const std::filesystem::path& membership = "/proc/self/cgroup",
                           const std::filesystem::path& root = "/sys/fs/cgroup");
};

struct HostMachine {
  std::string processor;
  std::string vendor;
  uint32_t megahertz = 0;
  uint64_t cache_bytes = 0;  // Of the last level.
  uint64_t memory_bytes = 0;
  unsigned usable_cores = 1;
  std::optional<cpu_set_t> affinity;  // The process's, whichever thread asks.

  // As it was at the first call.
  static const HostMachine& get();
};

// How much of a device's memory it reports, under PLAIT_MEMORY_MIB.
uint64_t reported_memory(uint64_t bytes);

}  // namespace plait::backend
