#include "ops/counting.hpp"
#include "ops/line_product.hpp"

namespace plait::ops {
namespace {

constexpr int gpu_warps = 4;
constexpr int64_t cpu_elements_per_group = 32 << 10;

}  // namespace

void multiply_as_dots(Plan& plan, LineProduct product) {
  const Target& target = plan.target();
  if (!has_adjacent_depth(product.a)) product.a = repack(plan, product.a, product.a.type, true);
  const int64_t rows = product.rows().value;
  const int64_t columns = product.columns().value;

  const int word_bits = is_integer(product.sum_type) ? 16 : bits_of(product.b.type);
  const int lanes = 8 * target.vector_bytes /
                    (target.is_gpu() ? std::max(word_bits, 16) : bits_of(product.sum_type));
  const int tile_rows =
      pieces(rows, pieces(rows, target.vector_registers() / 8 + (target.is_gpu() ? 2 : 0)));
  const int tile_columns = fitting_power(columns, target.is_gpu() ? (rows > 1 ? 2 : 1) : 4);
  int warp_columns = tile_columns;
  if (!target.is_gpu()) {
    const int64_t depth = product.depth().varies ? 1024 : product.depth().value;
    warp_columns *= pieces(cpu_elements_per_group, depth * tile_columns);
  }

  const int warps = target.is_gpu() ? gpu_warps : 1;
  KernelSource kernel(target, "product_dots.hpp", warps * target.warp);
  kernel.constant("lanes", lanes);
  kernel.constant("tile_rows", tile_rows);
  kernel.constant("tile_columns", tile_columns);
  kernel.constant("warp_columns", warp_columns);
  product.declare_operands(kernel);
  product.declare_result(kernel);
  plan.launch(kernel, pieces(product.planes() * pieces(columns, warp_columns), warps));
}

}  // namespace plait::ops
