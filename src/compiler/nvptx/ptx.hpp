// A kernel as PTX, for the CUDA driver to load. Nothing here needs a GPU.
//
// The launch ABI:
// - The module has one entry, named `entry_name`, with one parameter: `parameter_bytes(kernel)`
//   bytes that hold the kernel's argument block and, at `record_offset(kernel)`, a LaunchRecord.
// - A Buffer slot holds a device address. A Local slot holds an offset into dynamic shared memory,
//   which the launch sizes to Dispatch::dynamic_local_bytes plus `moved_local_bytes(kernel)`.
// - The block is the work-group. Its z size is at most 64, as CUDA demands.
// - The grid is the group counts. Where y or z is beyond 65,535, launch the same code several
//   times, each for a box of groups, and say in `first_group` where that box begins.
// - Code for uneven groups is launched once for each size of group, likewise.
// - Small groups whose work-items do not cooperate would leave most of each warp idle, so they are
//   merged, as are some with short rows. A block then has any shape of up to
//   `merged_block_threads`, the grid (and `first_group`) counts blocks and covers the global size,
//   and threads beyond that size do nothing.
// - For a target that `starts_early`, a kernel first waits for the one before it, so that it can be
//   launched as a programmatic dependent.
#pragma once

#include <string>

#include "device/launch_facts.hpp"

namespace plait::compiler::nvptx {

constexpr const char* entry_name = "plait_kernel";

constexpr uint64_t merged_block_threads = 256;

struct LaunchRecord {
  Size3 global_offset;
  Size3 group_count;  // Of the whole dispatch.
  Size3 first_group;  // Added to the block's index.
  // Read only where groups may be uneven: the size of a whole one, and of the last along each axis.
  std::array<uint16_t, 4> whole_group{};
  std::array<uint16_t, 4> last_group{};
  uint16_t dimensions = 1;
  bool fences_beacon = false;    // What earlier work wrote to the host must arrive before it.
  bool lets_next_start = false;  // The next kernel may be placed once this one has started.
  uint32_t zero = 0;             // Must stay so. It hides constants from the driver's compiler.
  // Unless the address is zero, the first thread writes the value there as it starts. That tells
  // the host that all earlier work has completed, at the cost of no further command.
  uint64_t beacon_address = 0;
  uint64_t beacon_value = 0;
};

// Local variables are static shared memory, unless they exceed CUDA's limit for that. Then they
// take this many bytes at the start of dynamic shared memory.
inline uint64_t moved_local_bytes(const KernelInfo& kernel) {
  constexpr uint64_t static_limit = 48 << 10;
  const uint64_t bytes = round_up(kernel.static_local_bytes, memory_alignment);
  return bytes > static_limit ? bytes : 0;
}

inline uint32_t record_offset(const KernelInfo& kernel) {
  return round_up(kernel.argument_bytes, alignof(LaunchRecord));
}

inline uint32_t parameter_bytes(const KernelInfo& kernel) {
  return record_offset(kernel) + sizeof(LaunchRecord);
}

struct Target {
  unsigned sm = 75;  // The compute capability, times ten. Turing (75) is the oldest.
  unsigned ptx = 0;  // The PTX version, times ten. 0: the oldest that has `sm`, and at least 7.8.

  bool starts_early() const { return sm >= 90; }
};

struct Ptx {
  std::string text;
  bool merges_groups = false;
  std::vector<Interleaving> rivals;  // See CodeInfo.
};

// A GPU newer than LLVM knows gets the PTX of the newest older one, which the driver translates.
// Throws Unsupported for one before Turing. Neither function uses the disk cache.
Ptx generate_ptx(const Module& module, size_t kernel, const LaunchFacts& facts,
                 const Target& target);

// The optimized IR behind that PTX, for people to read.
std::string list_ir(const Module& module, size_t kernel, const LaunchFacts& facts,
                    const Target& target);

}  // namespace plait::compiler::nvptx
