// A kernel as code for this process to call.
#pragma once

#include <memory>
#include <string>

#include "compiler/cpu/target.hpp"
#include "device/commands.hpp"
#include "device/launch_facts.hpp"

namespace plait::compiler::cpu {

constexpr uint64_t max_group_items = 4096;

// A grid cut into tiles, which may run in any order and on any thread. A tile is a work-group,
// unless the kernel cannot tell its groups apart. Generated code reads this structure.
struct Tiling {
  Size3 global_offset;
  Size3 global_size;
  Size3 local_size;
  Size3 group_count;
  Size3 tile_size;
  Size3 tile_count;
  uint64_t dimensions;
  uint64_t item_slots;    // The length of the arrays in which work-items keep their own data.
  uint64_t items_offset;  // Where in the arena those begin, after local memory.
  uint64_t arena_bytes;   // The scratch memory that each thread needs.
  uint64_t streams;       // Not zero if outputs should bypass the caches.

  uint64_t tiles() const { return volume(tile_count); }
};

// What a NativeKernel loads, by way of the disk cache, and a key for it that leaves the target
// open.
Bytes generate_code(const Module& module, size_t kernel, const LaunchFacts& facts,
                    const Target& target);
Digest code_key(const Module& module, size_t kernel, const LaunchFacts& facts);

class NativeKernel {
 public:
  // Compiles the kernel, unless the module or the disk cache has its code.
  NativeKernel(const Module& module, size_t kernel, const LaunchFacts& facts, const Target& target);
  ~NativeKernel();

  Tiling tile(const Grid& grid, uint64_t dynamic_local_bytes, unsigned threads) const;

  // Runs tiles [first, end). `arguments` holds the buffers' addresses and needs no alignment.
  // `arena` is aligned to `memory_alignment`. The thread must round to nearest and keep denormals.
  void run(const std::byte* arguments, const Tiling& tiling, std::byte* arena, uint64_t first,
           uint64_t end) const;

  // A rough bound on the instructions that one work-item runs, if there is one.
  std::optional<uint64_t> item_cost() const;
  // Whether a work-item may spin until another has done something.
  bool may_wait() const;
  unsigned lanes() const;
  uint64_t private_bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

enum class Listing { Ir, Assembly, Remarks };

// What the compiler makes of a kernel, for people to read.
std::string list_kernel(const Module& module, size_t kernel, const LaunchFacts& facts,
                        const Target& target, Listing listing);

}  // namespace plait::compiler::cpu
