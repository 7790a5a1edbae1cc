#include "core/overtaking.hpp"

#include <algorithm>
#include <ranges>

namespace plait::core {
namespace {

// A second stream costs some tens of microseconds.
constexpr uint64_t least_bytes = 2 << 20;
constexpr size_t most_jobs_passed = 64;

const Copy* copy_of(const Job& job) {
  return job.command ? std::get_if<Copy>(&*job.command) : nullptr;
}

// Empty for a copy between buffers.
Range host_range(const Copy& copy) {
  const Place& side = copy.from.memory == nullptr ? copy.from : copy.to;
  if (side.memory != nullptr) return {};
  const auto [width, rows, slices] = copy.extent;
  return {reinterpret_cast<uintptr_t>(side.host) + side.offset,
          (slices - 1) * side.slice_pitch + (rows - 1) * side.row_pitch + width};
}

// Whether it is known to touch nothing but its buffers on the device, and the host range of a copy.
bool keeps_to_itself(const Job& job) {
  const bool is_plain =
      !job.command || copy_of(job) != nullptr || std::holds_alternative<Fill>(*job.command);
  // Programs for GPUs often follow addresses that they have not declared.
  const bool uses_addresses = job.code && job.code->kernel().uses_addresses;
  return is_plain && !uses_addresses && job.recording == nullptr && job.sequel.empty() &&
         !job.has_moved_data && job.prerequisites.empty() &&
         std::ranges::count(job.uses, Storage::host_site, &Job::Use::site) == 0;
}

bool may_pass(const Job& transfer, const Job& earlier) {
  if (!keeps_to_itself(earlier) || earlier.may_touch(transfer.uses.front().buffer->storage()))
    return false;
  const Copy* copy = copy_of(earlier);
  return copy == nullptr || !host_range(*copy).overlaps(host_range(*copy_of(transfer)));
}

}  // namespace

bool is_large_transfer(const Job& job) {
  const Copy* copy = copy_of(job);
  return copy != nullptr && volume(copy->extent) >= least_bytes && job.uses.size() == 1 &&
         keeps_to_itself(job);
}

std::optional<Tick> earliest_start(const std::list<Job>& running) {
  Tick tick = 0;
  size_t passed = 0;
  bool passes_kernel = false;
  for (const Job& earlier : std::ranges::subrange(std::next(running.rbegin()), running.rend())) {
    if (passed++ == most_jobs_passed || !may_pass(running.back(), earlier)) {
      tick = earlier.tick;
      break;
    }
    passes_kernel |= earlier.code != nullptr;
  }
  return passes_kernel ? std::optional(tick) : std::nullopt;
}

}  // namespace plait::core
