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
         (facts.global_size ? 1 : 0) + (facts.few_items != 0 ? 1 : 0) + (facts.brief ? 0 : 1) +
         facts.constants.size();
}

LaunchHistory::LaunchHistory(const KernelInfo& kernel, const DeviceInfo& device,
                             uint64_t first_streak)
    : kernel_(kernel), device_(device), global_size_{first_streak} {
  for (uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    if (kernel.parameters[index].is_integer) {
      integers_.emplace_back(index, Streak<uint64_t>{first_streak});
    }
  }
}

template <typename Value>
bool LaunchHistory::Streak<Value>::extend(const Value& next) {
  if (length != 0 && next != value) {
    length = 0;
    needed = std::min(needed * distrust_per_change, longest_streak_needed);
  }
  value = next;
  return ++length >= needed;
}

void LaunchHistory::set_lasting_facts(const Launch& launch, LaunchFacts& facts) const {
  facts.small = launch.small;
  facts.disjoint_buffers = launch.disjoint_buffers;
  facts.zero_global_offset = launch.zero_global_offset;
  facts.aligned_buffers = launch.aligned_buffers;
  const bool on_cpu = device_.kind == DeviceKind::Cpu;
  if (kernel_.uses_groups || !on_cpu) facts.local_size = launch.grid.local_size;
  // A program that is written for CPUs starts a work-item or two for each core.
  const uint64_t few = 2 * uint64_t{device_.compute_units};
  const bool has_few_items = on_cpu && volume(launch.grid.global_size) <= few &&
                             (!kernel_.uses_groups || volume(launch.grid.local_size) <= 2);
  facts.few_items = has_few_items ? few : 0;
}

LaunchFacts LaunchHistory::lasting_facts(const Launch& launch) const {
  LaunchFacts facts;
  set_lasting_facts(launch, facts);
  return facts;
}

const LaunchFacts& LaunchHistory::observe(const Launch& launch) {
  set_lasting_facts(launch, facts_);
  facts_.constants.clear();
  for (auto& [parameter, streak] : integers_) {
    if (streak.extend(integer_argument(launch.arguments, kernel_.parameters[parameter]))) {
      facts_.constants.push_back({parameter, streak.value});
    }
  }
  // It bounds the ids, which lets a shader's bounds checks go. Other kernels gain little from it.
  const bool is_steady = kernel_.shader && global_size_.extend(launch.grid.global_size);
  facts_.global_size = is_steady ? std::optional(global_size_.value) : std::nullopt;
  return facts_;
}

}  // namespace plait::core
