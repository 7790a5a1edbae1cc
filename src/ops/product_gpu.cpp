// Plans kernels/product_tiles.hpp, for what tensor cores do not take.
#include "ops/gpu_tiling.hpp"

namespace plait::ops {

void multiply_on_gpu(Plan& plan, const LineProduct& given) {
  if (multiply_on_tensor_cores(plan, given)) return;
  const LineProduct product = is_along_rows(given.c) ? given.mirrored() : given;
  const int depth = product.sum_type == Type::F64 ? 8 : 16;
  const std::array<TileShape, 6> shapes{{{128, 128, depth, 100},
                                         {64, 64, depth, 64},
                                         {16, 128, depth, 56},
                                         {128, 16, depth, 56},
                                         {32, 32, depth, 48},
                                         {16, 32, depth, 32}}};
  const GpuTiling tiling = choose_tiling(plan.target(), product, shapes);
  const int sums = tiling.tile.rows * tiling.tile.columns;
  const int quads = sums == 128 * 128 ? 2 : 1;
  KernelSource kernel(plan.target(), "product_tiles.hpp", sums / (16 * quads * quads));
  kernel.constant("slab_depth", depth);
  kernel.constant("thread_quads", quads);
  launch_tiles(plan, kernel, product, tiling);
}

}  // namespace plait::ops
