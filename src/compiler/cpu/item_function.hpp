// A kernel as a function of one work-item's place in its tile.
#pragma once

#include <array>

#include <llvm/IR/Function.h>

#include "compiler/cpu/analysis/divergence.hpp"
#include "device/launch_facts.hpp"

namespace plait::compiler::cpu {

// The arguments that follow the kernel's own. The first two come once for each axis.
enum class ItemArgument : unsigned {
  Origin = 0,    // i64: the global id of the tile's first work-item.
  Position = 3,  // i64: within the tile.
  Slot = 6,      // i64: which element of each array in ItemMemory is this work-item's.
  SlotPitch,     // i64: from one row's slots to the next's.
  SlotCount,     // i64: the length of those arrays.
  ItemMemory,    // ptr
  StateIn,       // ptr: what the whole group shares, as it was when the region began.
  StateOut,      // ptr: the same, as it will be for the next region.
  End,
};

llvm::Argument* item_argument(const llvm::Function& function, ItemArgument which,
                              unsigned axis = 0);

// Which axes of the grid the lanes, the rows and the outermost loop run along.
struct AxisOrder {
  unsigned lanes = 0;
  unsigned rows = 1;
  unsigned planes = 2;
};

enum class TileKind {
  Free,  // The kernel cannot tell its work-groups apart, so a tile can have any size.
  Group,
  FlatGroup,  // A group as one row, in the order of linear local ids, which sub-groups follow.
};

TileKind tile_kind(const llvm::Function& kernel, const LaunchFacts& facts);

bool has_barrier(const llvm::Function& function);

// Replaces `kernel` by a function that takes the arguments above and asks for no id of its own.
llvm::Function& make_item_function(llvm::Function& kernel, const LaunchFacts& facts,
                                   TileKind tiles);

// The shapes of an item function's arguments within one vector.
std::vector<Shape> vector_argument_shapes(const llvm::Function& function, AxisOrder axes,
                                          Width width);

}  // namespace plait::compiler::cpu
