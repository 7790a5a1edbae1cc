#include "ops/convert.hpp"

#include "ops/chunked_kernel.hpp"
#include "ops/counting.hpp"
#include "ops/views.hpp"

namespace plait::ops {
namespace {

constexpr int cpu_read_run_bytes = 1024;
constexpr int cpu_written_run_bytes = 256;
constexpr int most_cpu_tile_height = 512;
constexpr int64_t most_cpu_tiles_per_group = 8;

// Decoding and encoding would quieten signalling NaNs.
void treat_as_integers(Tensor& source, Tensor& destination) {
  for (const Type type : {Type::U8, Type::U16, Type::U32, Type::U64}) {
    if (bits_of(type) == bits_of(source.type)) source.type = destination.type = type;
  }
}

void convert_rows(Plan& plan, const Tensor& source, const Tensor& destination) {
  ChunkedKernel kernel(plan.target(), "convert_rows.hpp", {&destination, &source});
  kernel.reads("source", source);
  kernel.writes("destination", destination,
                choose_stores(plan.target(), source.bytes() + destination.bytes()));
  kernel.add_to(plan);
}

void convert_quantized(Plan& plan, const Tensor& source, const Tensor& destination) {
  expect_whole_blocks(source, "the source");
  if (source.type == destination.type && !source.is_in_panels && !destination.is_in_panels) {
    expect_whole_blocks(destination, "the destination");
    return convert(plan, source.as_bytes(), destination.as_bytes());
  }
  expect_encodable(destination, "the destination");
  const auto as_matrices = [](const Tensor& it) { return it.rank() == 1 ? it.as_rows() : it; };
  convert_rows(plan, as_matrices(source), as_matrices(destination));
}

void convert_blocks(Plan& plan, const Tensor& source, const Tensor& destination) {
  const Target& target = plan.target();
  const Extent rows = source.rows().size;
  const Extent columns = source.columns().size;
  const int narrowest = std::max(std::min(bits_of(source.type), bits_of(destination.type)), 8);
  int side = std::min(8 * target.vector_bytes / narrowest, target.is_gpu() ? 8 : 16);
  if (!rows.varies && !columns.varies)
    side = fitting_power(std::max(rows.value, columns.value), side);
  const auto blocks_in = [&](int bytes, Type type) {
    return bytes / std::max(bits_of(type) / 8, 1) / side;
  };
  const int tile_rows = target.is_gpu() ? 16
                                        : std::min(blocks_in(cpu_read_run_bytes, source.type),
                                                   most_cpu_tile_height / side);
  const int tile_columns = target.is_gpu() ? 8 : blocks_in(cpu_written_run_bytes, destination.type);
  const int64_t strips = source.planes().value * pieces(rows.value, tile_rows * side);
  const int64_t across = pieces(columns.value, tile_columns * side);
  const int64_t tiles = std::clamp<int64_t>(strips * across / (8 * target.units), 1,
                                            target.is_gpu() ? 1 : most_cpu_tiles_per_group);

  KernelSource kernel(target, "convert_blocks.hpp", target.is_gpu() ? tile_rows * tile_columns : 1);
  kernel.constant("side", side);
  kernel.constant("tile_rows", tile_rows);
  kernel.constant("tile_columns", tile_columns);
  kernel.size("tiles_per_group", {tiles, !target.is_gpu()});
  kernel.size("rows", rows);
  kernel.size("columns", columns);
  kernel.reads("source", source);
  kernel.writes("destination", destination,
                choose_stores(target, source.bytes() + destination.bytes()));
  plan.launch(kernel, strips * pieces(across, tiles));
}

}  // namespace

void convert(Plan& plan, Tensor source, Tensor destination) {
  expect_same_shape(source, "the source", destination, "the destination");
  expect_not_complex(source, "the source");
  expect_not_complex(destination, "the destination");
  if (is_quantized(source.type) || is_quantized(destination.type)) {
    return convert_quantized(plan, source, destination);
  }
  if (source.type == destination.type) treat_as_integers(source, destination);
  simplify_together({&destination, &source});

  const auto is_adjacent = [](Dimension it) { return it.stride.value == 1; };
  const size_t adjacent =
      std::ranges::find_if(source.dimensions, is_adjacent) - source.dimensions.begin();
  if (adjacent + 1 >= source.rank()) {
    return convert_rows(plan, source.as_rows(), destination.as_rows());
  }
  for (Tensor* tensor : {&source, &destination}) {
    const auto moved = tensor->dimensions.begin() + adjacent;
    std::rotate(moved, moved + 1, tensor->dimensions.end() - 1);
  }
  convert_blocks(plan, source, destination);
}

Tensor decoded(Plan& plan, const Tensor& tensor) {
  if (!is_quantized(tensor.type)) return tensor;
  const Tensor copy = plan.scratch(Tensor::packed(Type::F32, sizes_of(tensor)));
  convert(plan, tensor, copy);
  return copy;
}

}  // namespace plait::ops
