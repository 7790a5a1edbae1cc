// The choices that affect speed alone.
#pragma once

#include "compiler/cpu/vectorizer/vectorize.hpp"

namespace plait::compiler::cpu {

struct PlanningFacts {
  Target target;
  VectorSettings settings;
  TileKind tiles = TileKind::Free;
  std::optional<Size3> group_size;
  std::optional<Size3> tile_size;  // The same, unless the group is flattened.
  bool uneven_groups = false;
  bool has_few_items = false;  // Threads alone can run them all at once, or nearly.
  uint64_t atomic_table_bytes = 0;
  unsigned sub_group_size = cpu_sub_group_size;
};

// Runs the lanes along the axis that makes the most accesses contiguous.
AxisOrder choose_axes(const ControlFlow& item, const PlanningFacts& facts);

// Whether lanes gather or scatter where the next rows will touch the same cache lines.
bool crosses_rows(const ControlFlow& item, const PlanningFacts& facts);

// Whether to compute on each component of `float4`-style values by itself. That takes a shuffle at
// each load and store, where keeping them whole takes one at each use of a component.
bool should_split_vectors(const ControlFlow& item, const PlanningFacts& facts);

struct RegionWidths {
  Width whole;                 // One lane: the region stays scalar.
  unsigned partial_lanes = 0;  // For the edges of a tile. Zero if it has none.
  bool has_whole = true;       // False for a region too large to be worth compiling twice.
};

RegionWidths choose_widths(const ControlFlow& region, const PlanningFacts& facts);

}  // namespace plait::compiler::cpu
