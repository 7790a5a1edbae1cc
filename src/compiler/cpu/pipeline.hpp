#pragma once

#include "compiler/cpu/item_function.hpp"
#include "compiler/cpu/target.hpp"
#include "compiler/ir/context.hpp"
#include "compiler/ir/machine_code.hpp"

namespace plait::compiler::cpu {

// What a launch needs to know of the code. The cache keeps this beside it.
struct KernelLayout {
  AxisOrder axes;
  Width width;  // The widest of any region.
  unsigned narrowest_lanes = 1;
  TileKind tiles = TileKind::Free;
  bool has_barrier = false;
  bool may_wait = true;  // For another work-item, in a loop.
  bool crosses_rows = false;
  bool has_rows = true;  // False if a free tile must be one row. It always is one plane.
  uint64_t static_local_bytes = 0;
  uint64_t bytes_per_slot = 0;
  uint64_t item_cost = 0;  // Zero: unbounded.
};

struct CompiledKernel {
  std::string name;
  std::unique_ptr<llvm::Module> module;  // The entry of tile_loop.hpp, and what it calls.
  Machine machine;
  VectorUnit unit;
  KernelLayout layout;
};

Machine make_machine(const Target& target);

CompiledKernel compile_kernel(Context& context, const Module& module, size_t kernel,
                              const LaunchFacts& facts, const Target& target);

// What is left to do after that, on all of the module's functions or on some.
void optimize_tiles(llvm::Module& module, llvm::TargetMachine& machine, const VectorUnit& unit,
                    const std::string& name);

}  // namespace plait::compiler::cpu
