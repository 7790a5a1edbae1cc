// Chooses the tiles and blocks of kernels/product_panels.hpp.
#include <numeric>

#include "ops/counting.hpp"
#include "ops/line_product.hpp"

namespace plait::ops {
namespace {

// Any slab of `b` up to this size stays in the second-level cache.
constexpr int64_t slab_bytes = 256 << 10;
constexpr int64_t first_level_bytes = 32 << 10;
constexpr int64_t most_block_rows = 1024;
constexpr int64_t least_work_per_group = 1 << 17;  // In multiplications.

struct Tile {
  int lanes = 1;
  int rows = 1;
  int vectors = 1;
  double cycles = std::numeric_limits<double>::infinity();  // For a plane and a word of the depth.

  int columns() const { return lanes * vectors; }
};

// The tile of sums that takes the least time, with two multiplications and two loads a cycle.
Tile choose_tile(const Target& target, const LineProduct& product) {
  constexpr double latency = 4;
  const int64_t rows = product.rows().value;
  const int64_t columns = product.columns().value;
  // A size that varies gets few choices, so that few kernels serve all its values.
  const auto strips = [&](int height) -> double {
    return product.rows().varies ? static_cast<double>(rows) / height : pieces(rows, height);
  };
  const int lanes = fitting_power(columns, 8 * target.vector_bytes / bits_of(product.sum_type));
  Tile best;
  for (const int height : {1, 2, 3, 4, 6, 8, 12, 16}) {
    for (int vectors = 1; vectors <= 8; vectors += product.columns().varies ? vectors : 1) {
      if (height > rows || (height + 1) * vectors + 2 > target.vector_registers()) continue;
      const double loads = height + 2.0 * vectors;
      const double step = std::max({height * vectors / 2.0, loads / 2, latency}) + loads / 16;
      const double cycles = step * strips(height) * pieces(columns, lanes * vectors);
      if (cycles < best.cycles) best = {lanes, height, vectors, cycles};
    }
  }
  return best;
}

// Roughly in cycles, for one plane.
double estimate(const Target& target, const LineProduct& product) {
  const Tile tile = choose_tile(target, product);
  const double depth = product.depth().value;
  const double rows = product.rows().value;
  const double columns = product.columns().value;
  const auto transposing = [&](bool is_needed, double lines) {
    return is_needed ? padded(lines, tile.lanes) * depth * 3 / tile.lanes : 0;
  };
  const bool scatters = product.c.columns().stride.value != 1 && columns > 1;
  return tile.cycles * depth + transposing(is_along_depth(product.b), columns) +
         transposing(!is_along_depth(product.a), rows) + (scatters ? 2 * rows * columns : 0);
}

// The size of equal pieces that cover `length`, are no longer than `most`, and hold whole granules.
int64_t even_piece(int64_t length, int64_t most, int64_t granule) {
  return padded(pieces(length, pieces(length, std::max(most / granule, int64_t{1}) * granule)),
                granule);
}

struct Blocks {
  int64_t rows;
  int64_t columns;
};

// Makes blocks smaller where that shares them more evenly among the threads than it adds packing.
Blocks share_out(const Target& target, const LineProduct& product, const Tile& tile, Blocks most,
                 int row_granule) {
  const int64_t rows = product.rows().value;
  const int64_t columns = product.columns().value;
  Blocks best = most;
  double least_time = std::numeric_limits<double>::infinity();
  const int64_t tries = std::min<int64_t>(2 * target.units, 32);
  for (int64_t more_down = 0; more_down < tries; ++more_down) {
    for (int64_t more_across = 0; more_across < tries; ++more_across) {
      const Blocks size{
          padded(pieces(rows, pieces(rows, most.rows) + more_down), row_granule),
          padded(pieces(columns, pieces(columns, most.columns) + more_across), tile.columns())};
      const int64_t count =
          product.planes() * pieces(rows, size.rows) * pieces(columns, size.columns);
      // Fetching a line of either operand costs as much as some multiplications.
      const double work = size.rows * size.columns + 12.0 * size.columns + 8.0 * size.rows +
                          static_cast<double>(least_work_per_group) / product.depth().value;
      const double time = work * pieces(count, target.units);
      if (time < least_time) std::tie(best, least_time) = std::pair(size, time);
    }
  }
  return best;
}

}  // namespace

void multiply_on_cpu(Plan& plan, LineProduct product) {
  const Target& target = plan.target();
  if (estimate(target, product.mirrored()) < estimate(target, product))
    product = product.mirrored();
  const Tile tile = choose_tile(target, product);
  const int64_t rows = product.rows().value;
  const int64_t columns = product.columns().value;
  const int64_t depth = product.depth().value;
  const int word_bytes = bits_of(product.sum_type) / 8;
  const int word_depth = is_integer(product.sum_type) ? 2 : 1;
  const int vector_depth = tile.lanes * word_depth;

  const bool packs_a = product.a.type != product.sum_type || !has_adjacent_depth(product.a);
  const bool b_is_small =
      product.b.type == product.sum_type &&
      product.b.columns().stride.value * depth * word_bytes <= first_level_bytes;
  const bool b_is_used_once = rows <= tile.rows * 2;
  const bool packs_b = product.b.rows().stride.value != 1 || !(b_is_small || b_is_used_once);
  const bool streams_b = !packs_b && !b_is_small;
  const int panel_rows = packs_a ? std::lcm(tile.rows, tile.lanes) : tile.rows;
  // A vector that runs through the lines must start at a multiple of its length.
  const int row_granule = is_along_depth(product.a) ? tile.rows : panel_rows;

  // Read in place, a slab is as many runs as a processor's prefetcher can follow.
  const int64_t most_depth = (streams_b ? 16 : 256) * word_depth;
  const int64_t slab_depth =
      product.depth().varies ? most_depth : even_piece(depth, most_depth, vector_depth);
  const int64_t most_columns =
      std::min<int64_t>(slab_bytes / (slab_depth / word_depth * word_bytes), 2048);
  const Blocks most{padded(most_block_rows, row_granule),
                    std::max<int64_t>(most_columns / tile.columns(), 1) * tile.columns()};
  const Blocks blocks = share_out(target, product, tile, most, row_granule);
  const bool varies = product.rows().varies || product.columns().varies || product.depth().varies ||
                      product.a.planes().varies;
  const int64_t count =
      product.planes() * pieces(rows, blocks.rows) * pieces(columns, blocks.columns);
  const int blocks_per_thread = std::bit_floor<uint64_t>(
      std::max<int64_t>(std::min(least_work_per_group / (blocks.rows * blocks.columns * slab_depth),
                                 count / target.units),
                        1));

  KernelSource kernel(target, "product_panels.hpp", 1);
  kernel.constant("lanes", tile.lanes);
  kernel.constant("tile_rows", tile.rows);
  kernel.constant("tile_vectors", tile.vectors);
  kernel.constant("panel_rows", panel_rows);
  kernel.constant("most_block_rows", (varies ? most : blocks).rows);
  kernel.constant("most_block_columns", (varies ? most : blocks).columns);
  kernel.size("block_rows", {blocks.rows, varies});
  kernel.size("block_columns", {blocks.columns, varies});
  kernel.size("blocks_per_thread", {blocks_per_thread, varies});
  kernel.constant("slab_depth", slab_depth);
  kernel.flag("has_one_slab", !product.depth().varies && depth <= slab_depth);
  kernel.flag("is_depth_even", !product.depth().varies && depth % vector_depth == 0);
  kernel.flag("packs_a", packs_a);
  kernel.flag("packs_b", packs_b);
  product.declare_operands(kernel);
  product.declare_result(kernel);
  plan.launch(kernel, pieces(count, blocks_per_thread));
}

}  // namespace plait::ops
