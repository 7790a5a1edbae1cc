// Quantized weights times many lines on a CPU. A slab of the group's rows is decoded to bytes, and
// stays in the first-level cache while up to `share_lines` lines pass by in tiles.
#include "weights_dots.hpp"

constexpr int vectors = group_rows / lanes;

using Sums = Floats[tile_lines][vectors];
using AllSums = Floats[share_lines][vectors];

// A block of 32 elements, and the format in which it is one.
template <class Format>
struct Decoded : Blocks<32, 0, Format::group, Format::zero, Format::most> {
  struct Block {
    Codes codes[8];
    Floats scales[32 / Format::group];
    Floats minima[Format::has_minimum ? 32 / Format::group : 0];
  };

  static Codes codes(const Block* block, uint quad) { return block->codes[quad]; }
  static Floats scale(const Block* block, uint group) { return block->scales[group]; }
  static Floats minimum(const Block* block, uint group) { return block->minima[group]; }
};

template <class Format>
void decode(typename Decoded<Format>::Block& to, const GLOBAL uchar* panel, Index lane,
            Index index) {
  constexpr int per_block = Format::size / 32;
  constexpr int groups = 32 / Format::group;
  const PanelBlock<Format, lanes> from{
      panel + quotient(index, per_block) * (panel_height * Format::bytes), lane};
  const uint part = modulo(index, per_block);
  UNROLLED(quad, 8) to.codes[quad] = Format::codes(from, 8 * part + quad);
  UNROLLED(group, groups) {
    to.scales[group] = Format::scale(from, groups * part + group);
    if constexpr (Format::has_minimum)
      to.minima[group] = Format::minimum(from, groups * part + group);
  }
}

template <class Weights>
void multiply_rows(AllSums& all, const Weights& weights, const auto& batch, Index row, Index rows,
                   Index first) {
  using Format = Weights::Type;
  constexpr int bytes_per_block = panel_bytes<Format>(32);
  const auto& p = batch.p;
  const auto panel = [&](int within) {
    return panel_at(weights, batch.plane, min(row + within, rows - 1) & -panel_height);
  };
  const Index tiles = divide_up(min(batch.count - first, share_lines), tile_lines);
  typename Decoded<Format>::Block slab[slab_blocks][vectors];
#pragma nounroll
  for (Index start = 0; start < p.depth / 32; start += slab_blocks) {
    const Index blocks = min(p.depth / 32 - start, slab_blocks);
#pragma nounroll
    for (int v = 0; v < vectors; ++v) {
#pragma nounroll
      for (Index block = 0; block < blocks; ++block) {
        decode<Format>(slab[block][v], panel(v * lanes), v * lanes % panel_height, start + block);
      }
    }
    // The next slab arrives meanwhile. After the last, that is the start of the next rows.
    const bool is_last = start + blocks == p.depth / 32;
    Index ahead = (start + blocks + is_last * (group_rows / panel_height - 1) * (p.depth / 32)) *
                  bytes_per_block;
    const Index end_ahead = ahead + slab_blocks * bytes_per_block;
#pragma nounroll
    for (Index tile = 0; tile < tiles; ++tile) {
      const GLOBAL InputBlock* lines[tile_lines];
      Sums sums = {};
      UNROLLED(i, tile_lines) {
        lines[i] =
            input_slab(p, start / slab_blocks, batch.tile_line(first + tile * tile_lines, i));
      }
      if (start != 0)
        UNROLLED(i, tile_lines) UNROLLED(v, vectors) sums[i][v] = all[tile * tile_lines + i][v];
#pragma nounroll
      for (Index block = 0; block < blocks; ++block) {
        UNROLLED(i, group_rows / panel_height) prefetch_bytes<128>(panel(i * panel_height) + ahead);
        ahead = min(ahead + 128, end_ahead);
        UNROLLED(group, 32 / Format::group) {
          add_group<Decoded<Format>>(
              sums, [&](int v) { return &slab[block][v]; }, group,
              [&](int line) { return lines[line] + block; });
        }
      }
      UNROLLED(i, tile_lines) UNROLLED(v, vectors) all[tile * tile_lines + i][v] = sums[i][v];
    }
  }
}

void run(const Arguments& p) {
  AllSums sums, gates;
  for_each_share<share_lines>(
      p, [&](const auto& output, const auto& batch, Index row, Index first) {
        multiply_rows(sums, output.weights, batch, row, output.rows, first);
        if constexpr (requires { output.gate.start; }) {
          multiply_rows(gates, output.gate, batch, row, output.rows, first);
        }
#pragma nounroll
        for (Index i = 0; i < min(batch.count - first, share_lines); ++i) {
          UNROLLED(v, vectors) {
            output.finish(batch.line(first + i), row + v * lanes, sums[i][v], gates[i][v]);
          }
        }
      });
}
