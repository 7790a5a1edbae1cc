// How a GPU's groups share a product: in tiles of the result and, where those are too few to fill
// it, in stretches of the depth.
#pragma once

#include "ops/line_product.hpp"

namespace plait::ops {

struct TileShape {
  int rows = 0;
  int columns = 0;
  int slab_depth = 0;
  double multiplications_per_cycle = 0;  // Of a multiprocessor that has only such tiles.
};

struct GpuTiling {
  TileShape tile;
  int64_t splits = 1;
  int64_t split_depth = 0;
  int64_t groups = 0;
  double cycles = 0;
};

// The fastest, by a rough model.
GpuTiling choose_tiling(const Target& target, const LineProduct& product,
                        std::span<const TileShape> shapes);

// Adds what kernels/product.hpp needs to `kernel`, launches it, and then joins any splits.
void launch_tiles(Plan& plan, KernelSource& kernel, const LineProduct& product,
                  const GpuTiling& tiling);

// Whether the result's elements are nearer from row to row than from column to column.
bool is_along_rows(const Tensor& result);

// Returns false, having done nothing, if the GPU's tensor cores do not take these types.
bool multiply_on_tensor_cores(Plan& plan, LineProduct product);

}  // namespace plait::ops
