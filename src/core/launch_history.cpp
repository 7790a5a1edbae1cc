#include "core/launch_history.hpp"

#include <algorithm>

namespace plait::core {
namespace {

// Each change makes an argument less believable, so loop counters soon stop costing compiles.
constexpr uint64_t distrust_per_change = 4;
constexpr uint64_t longest_streak_needed = uint64_t{1} << 20;

}  // namespace

unsigned rank(const LaunchFacts& facts) {
  return (facts.local_size ? 8 : 0) + (facts.small ? 4 : 0) + (facts.disjoint_buffers ? 2 : 0) +
         (facts.zero_global_offset ? 1 : 0) + (facts.aligned_buffers ? 1 : 0) +
         facts.constants.size();
}

LaunchHistory::LaunchHistory(const KernelInfo& kernel, uint64_t first_streak) : kernel_(kernel) {
  for (uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    if (kernel.parameters[index].is_integer) {
      integers_.push_back({.parameter = index, .streak_needed = first_streak});
    }
  }
}

const LaunchFacts& LaunchHistory::observe(const Launch& launch) {
  facts_.small = launch.small;
  facts_.disjoint_buffers = launch.disjoint_buffers;
  facts_.zero_global_offset = launch.zero_global_offset;
  facts_.aligned_buffers = launch.aligned_buffers;
  facts_.local_size = launch.grid.local_size;
  facts_.constants.clear();
  for (Integer& integer : integers_) {
    const uint64_t bits = launch.integer_argument(kernel_.parameters[integer.parameter]);
    if (integer.streak != 0 && bits != integer.bits) {
      integer.streak = 0;
      integer.streak_needed =
          std::min(integer.streak_needed * distrust_per_change, longest_streak_needed);
    }
    integer.bits = bits;
    if (++integer.streak >= integer.streak_needed) {
      facts_.constants.push_back({integer.parameter, bits});
    }
  }
  return facts_;
}

}  // namespace plait::core
