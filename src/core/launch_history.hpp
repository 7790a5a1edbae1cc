#pragma once

#include "core/launch.hpp"
#include "device/device.hpp"

namespace plait::core {

// How much the compiler is told. Of two variants that can run a launch, the higher rank is used.
unsigned rank(const LaunchFacts& facts);

// Follows the launches of one kernel, to tell which facts are likely to hold for the next ones.
class LaunchHistory {
 public:
  // An argument that has never changed counts as constant after `first_streak` launches.
  LaunchHistory(const KernelInfo& kernel, const DeviceInfo& device, uint64_t first_streak);

  // Those facts of one launch that seldom change in the next.
  LaunchFacts lasting_facts(const Launch& launch) const;

  // Returns the facts of `launch` that are worth compiling for. The next call overwrites them.
  const LaunchFacts& observe(const Launch& launch);
  const LaunchFacts& latest() const { return facts_; }

 private:
  // Follows one value from launch to launch.
  template <typename Value>
  struct Streak {
    uint64_t needed = 0;
    uint64_t length = 0;
    Value value{};

    // Whether `next` has lasted long enough to count as constant.
    bool extend(const Value& next);
  };

  void set_lasting_facts(const Launch& launch, LaunchFacts& facts) const;

  const KernelInfo& kernel_;
  const DeviceInfo& device_;
  std::vector<std::pair<uint32_t, Streak<uint64_t>>> integers_;  // By parameter.
  Streak<Size3> global_size_;
  LaunchFacts facts_;
};

}  // namespace plait::core
