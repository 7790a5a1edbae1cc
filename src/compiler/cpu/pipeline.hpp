#pragma once

#include "compiler/cpu/item_function.hpp"
#include "compiler/cpu/target.hpp"
#include "compiler/ir/context.hpp"

namespace plait::compiler::cpu {

// What a launch needs to know of the code. Plain data, which the cache keeps beside it.
struct KernelLayout {
  AxisOrder axes;
  Width width;  // The widest of any region.
  unsigned narrowest_lanes = 1;
  TileKind tiles = TileKind::Free;
  bool has_barrier = false;
  uint64_t static_local_bytes = 0;
  uint64_t bytes_per_slot = 0;
  uint64_t item_cost = 0;  // Zero: unbounded.
};

struct CompiledKernel {
  std::unique_ptr<llvm::Module> module;  // Defines only the entry of tile_loop.hpp.
  std::unique_ptr<llvm::TargetMachine> machine;
  KernelLayout layout;
};

CompiledKernel compile_kernel(Context& context, const Module& module, size_t kernel,
                              const LaunchFacts& facts, const Target& target);

}  // namespace plait::compiler::cpu
