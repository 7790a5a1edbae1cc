#pragma once

#include <optional>
#include <vector>

#include "device/interleaving.hpp"

namespace plait {

// What the compiler may assume of every launch of one variant of a kernel. The default assumes
// only whole groups. All variants of a kernel give the same bits.
struct LaunchFacts {
  struct Constant {
    uint32_t parameter = 0;  // The index of an integer or fixed parameter.
    uint64_t bits = 0;

    bool operator==(const Constant&) const = default;
  };

  // The bound on `small`. It leaves room for a vector's worth of addresses on either side.
  static constexpr uint64_t small_limit = (uint64_t{1} << 31) - (uint64_t{1} << 24);
  // That of a GPU's widest access. All memory, even adopted, starts at a multiple of it.
  static constexpr uint64_t buffer_alignment = 16;

  // Each bound buffer's size, and each global offset plus global size, is below `small_limit`.
  bool small = false;
  // No buffer that the kernel may write overlaps another of its buffers.
  bool disjoint_buffers = false;
  bool zero_global_offset = false;
  bool aligned_buffers = false;  // Each bound buffer starts at a multiple of `buffer_alignment`.
  std::optional<Size3> local_size;
  std::optional<Size3> global_size;
  std::vector<Constant> constants;  // By rising parameter.
  // The last group along an axis may be cut short. Such code knows no local size.
  bool uneven_groups = false;
  // Unless zero, a bound on the work-items that is too low to fill both threads and lanes.
  uint64_t few_items = 0;
  // Not a condition, but a hint: too few work-items are expected to repay a long compile.
  bool brief = false;
  // With this, the sizes above count threads. It needs `small` and a local size.
  std::optional<Interleaving> interleaving;

  // The size of every group, if these facts or the kernel fix it.
  std::optional<Size3> group_size(const KernelInfo& kernel) const;
  // The same launches as interleaved code takes them, and as its work-items see them.
  LaunchFacts for_threads(const Interleaving& way) const;
  LaunchFacts for_items() const;
  Digest digest() const;

  bool operator==(const LaunchFacts&) const = default;
};

}  // namespace plait
