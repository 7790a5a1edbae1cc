#include "backend/cpu/cpu_code.hpp"

#include <algorithm>

#include "backend/common/shapes.hpp"

namespace plait::backend::cpu {
namespace {

// Kernels that leave the size to the driver often assume no more than GPUs choose.
constexpr uint64_t largest_chosen_group = 256;

// Wider vectors are several registers, and no faster for each work-item.
constexpr uint64_t items_per_instruction = 8;

}  // namespace

Size3 local_size_for(const Size3& global_size, unsigned threads) {
  constexpr uint64_t lanes = 16;
  const uint64_t share = volume(global_size) / (4 * uint64_t{threads});
  const uint64_t items = std::clamp(share, lanes, largest_chosen_group);
  return fit_local_size(global_size, {items, items, items}, items, lanes);
}

CpuCode::CpuCode(const Module& module, size_t kernel, const LaunchFacts& facts,
                 const compiler::cpu::Target& target, unsigned threads)
    : kernel_(module, kernel, facts, target),
      info_{.max_group_items = compiler::cpu::max_group_items,
            .preferred_group_multiple = kernel_.lanes(),
            .private_bytes = kernel_.private_bytes()},
      fixed_local_size_(facts.local_size ? facts.local_size
                                         : module.kernels[kernel].required_local_size),
      threads_(threads) {
  for (const Parameter& parameter : module.kernels[kernel].parameters) {
    slot_offsets_.push_back(parameter.offset);
  }
}

Size3 CpuCode::choose_local_size(const Size3& global_size) const {
  return fixed_local_size_ ? *fixed_local_size_ : local_size_for(global_size, threads_);
}

uint64_t CpuCode::cost(const Grid& grid) const {
  const std::optional<uint64_t> item_cost = kernel_.item_cost();
  if (!item_cost) return UINT64_MAX;
  const uint64_t together = std::min(info_.preferred_group_multiple, items_per_instruction);
  const auto [width, height, depth] = grid.global_size;
  uint64_t total = std::max<uint64_t>(*item_cost, 1);
  for (const uint64_t count : {divide_up(width, together), height, depth}) {
    if (__builtin_mul_overflow(total, count, &total)) return UINT64_MAX;
  }
  return total;
}

}  // namespace plait::backend::cpu
