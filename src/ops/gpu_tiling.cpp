#include "ops/gpu_tiling.hpp"

#include "ops/chunked_kernel.hpp"
#include "ops/counting.hpp"

namespace plait::ops {
namespace {

// For one multiprocessor.
constexpr double loaded_bytes_per_cycle = 40;
constexpr double stored_bytes_per_cycle = 16;
constexpr double cycles_to_start = 1500;
constexpr double least_cycles_per_slab = 250;
constexpr double cycles_to_join = 4000;
constexpr int64_t most_splits = 64;

GpuTiling estimate(const Target& target, const LineProduct& product, const TileShape& tile,
                   int64_t wanted_splits) {
  GpuTiling tiling{tile};
  const int64_t slabs = pieces(pieces(product.depth().value, tile.slab_depth), wanted_splits);
  tiling.split_depth = slabs * tile.slab_depth;
  tiling.splits = pieces(product.depth().value, tiling.split_depth);
  tiling.groups = product.planes() * pieces(product.rows().value, tile.rows) *
                  pieces(product.columns().value, tile.columns) * tiling.splits;

  const double rows = std::min<int64_t>(tile.rows, product.rows().value);
  const double columns = std::min<int64_t>(tile.columns, product.columns().value);
  const double per_depth =
      std::max(tile.rows * tile.columns / tile.multiplications_per_cycle,
               (rows + columns) * bits_of(product.a.type) / 8 / loaded_bytes_per_cycle);
  // Parts are written and read again.
  const int result_bits =
      tiling.splits > 1 ? 2 * bits_of(product.sum_type) : bits_of(product.c.type);
  const double storing = rows * columns * result_bits / 8 / stored_bytes_per_cycle;
  const double busy = per_depth * tiling.split_depth + storing / 2;
  const double alone = cycles_to_start + storing +
                       slabs * std::max(per_depth * tile.slab_depth, least_cycles_per_slab);
  // Small groups share a multiprocessor, and work while the others wait.
  const int64_t each = pieces(tiling.groups, target.units);
  const int64_t together = std::clamp(2 * 128 * 128 / (tile.rows * tile.columns), 1, 4);
  tiling.cycles = std::max(each * busy + cycles_to_start, pieces(each, together) * alone) +
                  (tiling.splits > 1 ? cycles_to_join : 0);
  return tiling;
}

void join_splits(Plan& plan, LineProduct product, Tensor parts, Extent splits) {
  if (is_along_rows(product.c)) {
    product = product.mirrored();
    parts = parts.transposed();
  }
  ChunkedKernel kernel(plan.target(), "product_splits.hpp", {&product.c, &parts});
  kernel.size("splits", splits);
  kernel.reads("parts", parts);
  product.declare_result(kernel);
  kernel.add_to(plan);
}

}  // namespace

bool is_along_rows(const Tensor& result) {
  return !is_along_depth(result);
}

GpuTiling choose_tiling(const Target& target, const LineProduct& product,
                        std::span<const TileShape> shapes) {
  GpuTiling best{.cycles = std::numeric_limits<double>::infinity()};
  for (const TileShape& tile : shapes) {
    for (int64_t splits = 1; splits <= most_splits; ++splits) {
      const GpuTiling tiling = estimate(target, product, tile, splits);
      if (tiling.cycles < best.cycles) best = tiling;
      if (tiling.groups >= 2 * target.units) break;
    }
  }
  return best;
}

void launch_tiles(Plan& plan, KernelSource& kernel, const LineProduct& product,
                  const GpuTiling& tiling) {
  const bool varies = product.rows().varies || product.columns().varies || product.depth().varies;
  const Extent splits{tiling.splits, varies && tiling.splits > 1};
  kernel.constant("tile_rows", tiling.tile.rows);
  kernel.constant("tile_columns", tiling.tile.columns);
  kernel.flag("is_depth_even",
              product.depth().value % tiling.tile.slab_depth == 0 && !product.depth().varies);
  kernel.size("splits", splits);
  kernel.size("split_depth", {tiling.split_depth, splits.varies || product.depth().varies});
  product.declare_operands(kernel);
  if (tiling.splits == 1) {
    product.declare_result(kernel);
    return plan.launch(kernel, tiling.groups);
  }
  const bool along_rows = is_along_rows(product.c);
  const Tensor& upright = along_rows ? product.c.transposed() : product.c;
  LineProduct partial = product;
  partial.scaling.reset();
  partial.c = plan.scratch(Tensor::packed(
      product.sum_type, {upright.planes() * splits, upright.rows().size, upright.columns().size}));
  if (along_rows) partial.c = partial.c.transposed();
  partial.declare_result(kernel);
  plan.launch(kernel, tiling.groups);
  join_splits(plan, product, partial.c, splits);
}

}  // namespace plait::ops
