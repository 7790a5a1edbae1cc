#pragma once

#include "core/launch.hpp"

namespace plait::core {

// How much the compiler is told. Of two variants that can run a launch, the higher rank is used.
unsigned rank(const LaunchFacts& facts);

// Follows the launches of one kernel, to tell which facts are likely to hold for the next ones.
class LaunchHistory {
 public:
  // An argument that has never changed counts as constant after `first_streak` launches.
  LaunchHistory(const KernelInfo& kernel, uint64_t first_streak);

  // Returns the facts of `launch` that are worth compiling for. The next call overwrites them.
  const LaunchFacts& observe(const Launch& launch);
  const LaunchFacts& latest() const { return facts_; }

 private:
  struct Integer {
    uint32_t parameter = 0;
    uint64_t bits = 0;
    uint64_t streak = 0;  // Launches in a row with this value.
    uint64_t streak_needed = 0;
  };

  const KernelInfo& kernel_;
  std::vector<Integer> integers_;
  LaunchFacts facts_;
};

}  // namespace plait::core
