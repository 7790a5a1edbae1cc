// Chooses among the kernels for quantized weights.
#include "ops/counting.hpp"
#include "ops/panels.hpp"
#include "ops/weight_lines.hpp"

namespace plait::ops {
namespace {

constexpr int most_streamed_lines = 8;
// Beyond these, decoding the weights for tensor cores pays.
constexpr int most_lines_for_warps = 32;
constexpr int64_t elements_per_cpu_group = 128 << 10;
constexpr int64_t most_slab_depth = 640;
constexpr int64_t most_own_depth = 16 << 10;  // What a GPU's group quantizes into shared memory.

// A scratch copy, unless the weights lie so already.
Tensor in_panels(Plan& plan, const Tensor& weights) {
  if (weights.is_in_panels) return weights;
  const std::vector<Dimension>& given = weights.dimensions;
  const Extent rows = weights.rows().size;
  Tensor panels =
      plan.scratch(Tensor::packed(weights.type, {given[0].size,
                                                 given[1].size,
                                                 {padded(rows.value, panel_height), rows.varies},
                                                 given[3].size}));
  KernelSource kernel(plan.target(), "panels_arrange.hpp", plan.target().is_gpu() ? 128 : 1);
  kernel.type("Format", weights.type);
  kernel.size("rows", rows);
  kernel.size("blocks", given[3].size / block_size(weights.type));
  kernel.reads("source", weights.as_bytes());
  kernel.writes("panels", panels.as_bytes());
  plan.launch(kernel, weights.planes().value * pieces(rows.value, panel_height));
  panels.dimensions[2].size = rows;
  panels.is_in_panels = true;
  return panels;
}

KernelSource dot_kernel(const Target& target, const WeightLines& product, std::string_view file,
                        int threads, int tile_lines) {
  KernelSource kernel(target, file, threads);
  kernel.type("MainFormat", product.outputs.front().weights.type);
  kernel.constant("lanes", target.vector_bytes / 4);
  kernel.constant("tile_lines", tile_lines);
  kernel.flag("has_vnni", target.has_vnni);
  return kernel;
}

void stream_panels(Plan& plan, const WeightLines& product) {
  const int64_t depth = product.depth().value;
  const int tile_lines = product.batch_lines() == 1 ? 1 : plan.target().vector_bytes == 64 ? 4 : 2;
  KernelSource kernel = dot_kernel(plan.target(), product, "weights_stream.hpp", 1, tile_lines);
  kernel.size("depth", product.depth());
  kernel.reads("blocks", product.quantize_input(plan, depth));
  int rows = panel_height;
  while (2 * rows * depth <= elements_per_cpu_group && !product.depth().varies &&
         product.tasks(2 * rows) >= 8 * plan.target().units) {
    rows *= 2;
  }
  product.launch(plan, kernel, rows, most_streamed_lines);
}

void pass_lines_by_slabs(Plan& plan, const WeightLines& product) {
  const Target& target = plan.target();
  const bool is_wide = target.vector_bytes == 64;
  const int tile_lines = is_wide ? 4 : target.vector_bytes == 32 ? 3 : 2;
  const int rows = is_wide ? 2 * panel_height : panel_height;
  const int64_t depth = product.depth().value;
  const int64_t slab_depth = product.depth().varies
                                 ? most_slab_depth
                                 : padded(pieces(depth, pieces(depth, most_slab_depth)), 32);
  // Fewer lines for a group, if the threads would otherwise have too few groups.
  const int share_lines =
      product.tasks(rows) >= 4 * target.units ? padded(256, tile_lines) : padded(64, tile_lines);
  KernelSource kernel = dot_kernel(target, product, "weights_slabs.hpp", 1, tile_lines);
  kernel.constant("slab_blocks", slab_depth / 32);
  kernel.constant("share_lines", share_lines);
  kernel.size("depth", product.depth());
  kernel.reads("blocks", product.quantize_input(plan, slab_depth));
  product.launch(plan, kernel, rows, share_lines);
}

void multiply_in_warps(Plan& plan, const WeightLines& product) {
  const Target& target = plan.target();
  const int64_t depth = product.depth().value;
  const int64_t groups = product.tasks(panel_height);
  const int tile_lines = product.batch_lines() == 1 && !product.is_routed() ? 1
                         : product.batch_lines() <= 4                       ? 4
                                                                            : 8;
  // Few groups must be large, to have enough loads under way.
  const int most_threads = groups <= target.units * 2 && tile_lines == 1 ? 512
                           : groups <= target.units * 4                  ? 256
                                                                         : 128;
  const int threads = std::max(fitting_power(depth / 8, most_threads), 32);
  KernelSource kernel = dot_kernel(target, product, "weights_warps.hpp", threads, tile_lines);
  const bool quantizes_itself = tile_lines == 1 && groups <= 8 * target.units &&
                                depth <= most_own_depth && !product.depth().varies;
  kernel.constant("own_blocks", quantizes_itself ? depth / 32 : 1);
  if (quantizes_itself) {
    product.declare_input(kernel);
  } else {
    kernel.size("depth", product.depth());
    kernel.reads("blocks", product.quantize_input(plan, depth));
  }
  product.launch(plan, kernel, panel_height, tile_lines);
}

}  // namespace

void multiply_quantized_weights(Plan& plan, WeightLines product) {
  for (WeightProduct::Output& output : product.outputs) {
    output.weights = in_panels(plan, output.weights);
    if (output.gate) output.gate->weights = in_panels(plan, output.gate->weights);
  }
  if (!plan.target().is_gpu()) {
    return product.batch_lines() <= most_streamed_lines ? stream_panels(plan, product)
                                                        : pass_lines_by_slabs(plan, product);
  }
  const bool is_one_matrix = !product.choices && product.outputs[0].weights.planes().value == 1;
  if (is_one_matrix && product.batch_lines() > most_lines_for_warps) {
    return multiply_as_matrices(plan, std::move(product));
  }
  if (!multiply_experts_in_fragments(plan, product)) multiply_in_warps(plan, product);
}

}  // namespace plait::ops
