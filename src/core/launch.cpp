#include "core/launch.hpp"

#include <algorithm>
#include <cstring>

#include "core/residency.hpp"
#include "device/device.hpp"

namespace plait::core {
namespace {

// Different buffers may have adopted the same host memory, so addresses decide where there are any.
bool overlap(const Binding& a, const Binding& b) {
  const auto start_a = reinterpret_cast<uintptr_t>(a.memory->host_address());
  const auto start_b = reinterpret_cast<uintptr_t>(b.memory->host_address());
  if (a.memory != b.memory && (start_a == 0 || start_b == 0)) return false;
  return Range{start_a + a.offset - a.lead, a.size}.overlaps({start_b + b.offset - b.lead, b.size});
}

bool are_disjoint(std::span<const Binding> bindings, const KernelInfo& kernel) {
  for (const Binding& written : bindings) {
    if (!kernel.parameters[written.parameter].may_write) continue;
    for (const Binding& other : bindings) {
      if (&other != &written && overlap(written, other)) return false;
    }
  }
  return true;
}

}  // namespace

void Launch::find_facts(const KernelInfo& kernel) {
  uint64_t largest = 0;
  for (const Binding& binding : bindings) largest = std::max(largest, binding.size);
  for (size_t axis = 0; axis < 3; ++axis) {
    largest = std::max(largest, grid.global_offset[axis] + grid.global_size[axis]);
  }
  uneven_groups = false;
  for (size_t axis = 0; kernel.allows_uneven_groups && axis < 3; ++axis) {
    uneven_groups |= grid.global_size[axis] % grid.local_size[axis] != 0;
  }
  small = largest < LaunchFacts::small_limit;
  disjoint_buffers = are_disjoint(bindings, kernel);
  zero_global_offset = grid.global_offset == Size3{0, 0, 0};
  aligned_buffers = std::ranges::all_of(bindings, [](const Binding& binding) {
    return binding.offset % LaunchFacts::buffer_alignment == 0;
  });
  if (has_unbound_arguments) small = disjoint_buffers = aligned_buffers = false;
}

uint64_t integer_argument(ByteView arguments, const Parameter& parameter) {
  uint64_t bits = 0;
  std::memcpy(&bits, &arguments[parameter.offset], std::min<size_t>(parameter.size, sizeof bits));
  return bits;
}

bool Launch::satisfies(const LaunchFacts& facts, const KernelInfo& kernel) const {
  return uneven_groups == facts.uneven_groups && (small || !facts.small) &&
         (disjoint_buffers || !facts.disjoint_buffers) &&
         (zero_global_offset || !facts.zero_global_offset) &&
         (aligned_buffers || !facts.aligned_buffers) &&
         (!facts.local_size || *facts.local_size == grid.local_size) &&
         (!facts.global_size || *facts.global_size == grid.global_size) &&
         (facts.few_items == 0 || volume(grid.global_size) <= facts.few_items) &&
         std::ranges::all_of(facts.constants, [&](const LaunchFacts::Constant& constant) {
           return integer_argument(arguments, kernel.parameters[constant.parameter]) ==
                  constant.bits;
         });
}

}  // namespace plait::core
