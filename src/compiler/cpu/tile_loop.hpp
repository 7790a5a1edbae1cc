// The function that the back end calls: it runs a range of tiles, each region by region.
#pragma once

#include "compiler/cpu/outlining.hpp"
#include "compiler/cpu/planning.hpp"
#include "compiler/cpu/regions.hpp"

namespace plait::compiler::cpu {

// void (const std::byte* arguments, const Tiling*, std::byte* arena, uint64_t first, uint64_t end)
constexpr llvm::StringLiteral entry_name = "plait_run_tiles";

struct RegionCode {
  Width width;
  llvm::Function* whole = nullptr;  // The region itself, if it stays scalar.
  unsigned partial_lanes = 0;
  llvm::Function* partial = nullptr;
};

// How many slots the arrays of ItemMemory have. Across a barrier each work-item of the group needs
// its own; the padding keeps the arrays from falling into the same sets of the cache.
constexpr uint64_t slots_for_group(uint64_t items) {
  return round_up(items, 32) + 16;
}

struct TileCode {
  uint64_t static_local_bytes = 0;  // The arena begins with these.
  bool has_rows = true;             // As in KernelLayout.
  std::vector<Piece> pieces;        // Those of the entry that lose little by being called.
};

// Builds the entry and inlines all regions into it.
TileCode build_tile_loop(const KernelInfo& kernel, const Regions& regions,
                         llvm::ArrayRef<RegionCode> code, const PlanningFacts& facts);

}  // namespace plait::compiler::cpu
