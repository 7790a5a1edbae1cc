// Products with real weights, and with those that are decoded for tensor cores.
#include "ops/chunked_kernel.hpp"
#include "ops/counting.hpp"
#include "ops/panels.hpp"
#include "ops/product.hpp"
#include "ops/weight_lines.hpp"

namespace plait::ops {
namespace {

constexpr int most_dotted_lines = 8;
constexpr int64_t most_decoded_elements = 16 << 20;

// Splits the two outer dimensions into those of `weights` and their repeats, so that the weights
// and the tensors shaped as `input` have the same planes.
Tensor with_repeats(Tensor tensor, const Tensor& weights, const Tensor& input, bool is_weights) {
  for (const size_t axis : {1, 0}) {
    const Extent size = weights.dimensions[axis].size;
    const Extent repeats = input.dimensions[axis].size / size;
    const Extent stride = tensor.dimensions[axis].stride;
    tensor.dimensions[axis] = {repeats, is_weights ? 0 : stride};
    tensor.dimensions.insert(tensor.dimensions.begin() + axis,
                             {size, is_weights ? stride : stride * repeats});
  }
  return tensor;
}

void multiply_real(Plan& plan, const WeightProduct& product, const Tensor& weights,
                   const Tensor& result) {
  const Tensor& input = product.input;
  multiply(plan, {.a = with_repeats(input, weights, input, false),
                  .b = with_repeats(weights, weights, input, true).transposed(),
                  .c = with_repeats(result, weights, input, false),
                  .allows_tf32 = !product.keeps_input_exact});
}

// `room` has as many rows as are decoded at a time.
void multiply_decoded(Plan& plan, const WeightProduct& product, Tensor weights, Tensor result,
                      Tensor room) {
  constexpr int group_columns = 512;
  const int64_t all_rows = weights.rows().size.value;
  const int64_t depth = weights.columns().size.value;
  const int64_t most = padded(pieces(all_rows, pieces(all_rows, room.rows().size.value)), 128);
  weights.offset.varies = result.offset.varies = true;
  for (int64_t first = 0; first < all_rows; first += most) {
    const Extent rows{std::min(most, all_rows - first), weights.rows().size.varies};
    room.dimensions[2].size = result.dimensions[3].size = rows;
    KernelSource kernel(plan.target(), "panels_decode.hpp", 256);
    kernel.constant("group_columns", group_columns);
    kernel.size("rows", rows);
    kernel.size("columns", weights.columns().size);
    kernel.reads("panels", weights);
    kernel.writes("decoded", room);
    plan.launch(kernel, pieces(rows.value, panel_height) * pieces(depth, group_columns));
    multiply_real(plan, product, room, result);
    weights.offset.value += most * depth / block_size(weights.type) * block_bytes(weights.type);
    result.offset.value += most * result.columns().stride.value * block_bytes(result.type);
  }
}

void finish(Plan& plan, const WeightProduct::Output& output, const Tensor& sums,
            const std::optional<Tensor>& gates) {
  ChunkedKernel kernel(plan.target(), "weights_finish.hpp", {&sums});
  kernel.flag("is_gelu", output.gate && output.gate->function == GateFunction::Gelu);
  kernel.reads("sums", sums);
  if (gates) kernel.reads("gates", *gates);
  if (output.addend) kernel.reads("addend", *output.addend);
  kernel.writes("result", output.result);
  kernel.add_to(plan);
}

// Tensor cores take operands of one type. BF16 has the range that an input may need.
Type operand_type(const Target& target, const WeightLines& product) {
  const Type weights = product.outputs.front().weights.type;
  if (!target.is_gpu() || product.keeps_input_exact) return Type::F32;
  return !is_quantized(weights) ? weights : target.sm == 75 ? Type::F16 : Type::BF16;
}

Tensor scratch_like(Plan& plan, const Tensor& result) {
  const std::vector<Dimension>& it = result.dimensions;
  return plan.scratch(Tensor::packed(Type::F32, {it[0].size, it[1].size, it[2].size, it[3].size}));
}

}  // namespace

bool multiply_experts_in_fragments(Plan& plan, WeightLines product) {
  constexpr int group_rows = 64;
  constexpr int tile_lines = 32;
  const Target& target = plan.target();
  const Type type = operand_type(target, product);
  const bool suits = type == Type::F16 || (type == Type::BF16 && target.sm != 75);
  if (!suits || !product.is_routed() || product.batch_lines() <= most_dotted_lines) return false;
  product.prepare_input(plan, type);
  KernelSource kernel(target, "weights_fragments.hpp", 2 * group_rows);
  kernel.constant("tile_lines", tile_lines);
  product.declare_input(kernel);
  product.launch(plan, kernel, group_rows, tile_lines);
  return true;
}

void multiply_as_matrices(Plan& plan, WeightLines product) {
  const Target& target = plan.target();
  const Type type = operand_type(target, product);
  std::optional<Tensor> room;
  if (is_quantized(product.outputs.front().weights.type)) {
    int64_t rows = 0;
    for (const auto& it : product.outputs) rows = std::max(rows, it.weights.rows().size.value);
    rows = padded(std::min(rows, pieces(most_decoded_elements, product.depth().value)), 128);
    room = plan.scratch(Tensor::packed(type, {1, 1, rows, product.depth()}));
  }
  if (product.norm || (target.is_gpu() && product.input.type != type)) {
    product.prepare_input(plan, type);
  }
  const auto multiply_into = [&](const Tensor& result, const Tensor& weights) {
    room ? multiply_decoded(plan, product, weights, result, *room)
         : multiply_real(plan, product, weights, result);
    return result;
  };
  for (const WeightProduct::Output& output : product.outputs) {
    const Tensor& result = output.result;
    const bool needs_room = output.addend || (output.gate && result.type != Type::F32);
    const Tensor sums =
        multiply_into(needs_room ? scratch_like(plan, result) : result, output.weights);
    std::optional<Tensor> gates;
    if (output.gate) gates = multiply_into(scratch_like(plan, result), output.gate->weights);
    if (gates || output.addend) finish(plan, output, sums, gates);
  }
}

void multiply_real_weights(Plan& plan, WeightLines product) {
  if (!product.choices && product.batch_lines() > most_dotted_lines) {
    return multiply_as_matrices(plan, std::move(product));
  }
  if (multiply_experts_in_fragments(plan, product)) return;
  if (product.norm) product.prepare_input(plan, Type::F32);
  const Target& target = plan.target();
  constexpr int gpu_warps = 4;
  const int tile_lines = product.batch_lines() == 1 ? 1 : target.vector_bytes == 32 ? 2 : 4;
  const int tile_rows = !target.is_gpu()                                          ? 4
                        : tile_lines > 1 || product.tasks(1) >= 32 * target.units ? 2
                                                                                  : 1;
  KernelSource kernel(target, "weights_dense.hpp", target.is_gpu() ? gpu_warps * target.warp : 1);
  kernel.constant("lanes", target.is_gpu() ? 8 : target.vector_bytes / 4);
  kernel.constant("tile_lines", tile_lines);
  kernel.constant("tile_rows", tile_rows);
  product.declare_input(kernel);
  product.launch(plan, kernel, target.is_gpu() ? gpu_warps * tile_rows : 16,
                 target.is_gpu() ? tile_lines : most_dotted_lines);
}

}  // namespace plait::ops
