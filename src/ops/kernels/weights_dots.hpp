// The inner loop of all products with quantized weights: integer dot products in which each lane is
// a row of the weights, and the input's quads are the same for all lanes.
#pragma once

#include "weights.hpp"
#include "weights_blocks.hpp"

using Codes = Vec<uint, lanes>;
using Ints = Vec<int, lanes>;
using Floats = Vec<float, lanes>;

// Before VNNI, x86 sums pairs of products into 16 bits, which only so many quads may share.
template <class Format, int N = lanes>
struct Dots {
  using Chars = x86::Chars<4 * N>;
  using Shorts = Vec<short, 2 * N>;

  static constexpr bool in_pairs = target::vector_bytes >= 32 && !has_vnni;
  // Codes too large for that are centred, and hand their signs to the input.
  static constexpr bool centres = in_pairs && Format::most > 127;
  static constexpr int quads = Format::group / 4;
  static constexpr int fitting = 32767 / (2 * 127 * min(Format::most, 128));
  static constexpr int run = in_pairs ? min(quads, 1 << (31 - __builtin_clz(fitting))) : quads;

  static Ints add(Ints sums, Codes codes, int quad) {
    if constexpr (target::vector_bytes >= 32) {
      auto weights = bits_as<Chars>(centres ? codes ^ in_each_byte(128) : codes);
      auto input = bits_as<Chars>(Ints(quad));
      if constexpr (!in_pairs) return x86::add_quads(sums, weights, input);
      if constexpr (centres) {
        input = x86::apply_signs(input, weights);
        weights = x86::apply_signs(weights, weights);
      }
      return bits_as<Ints>(bits_as<Shorts>(sums) + x86::dot_pairs(weights, input));
    } else if constexpr (target::sm != 0) {
      UNROLLED(lane, lanes) {
        int sum = sums[lane];
        asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(uint{codes[lane]}), "r"(quad));
        sums[lane] = sum;
      }
      return sums;
    } else {
      UNROLLED(byte, 4) {
        sums += cast<int>(codes >> 8 * byte & 255) * static_cast<signed char>(quad >> 8 * byte);
      }
      return sums;
    }
  }

  static Ints begin_run(Ints totals) { return in_pairs ? Ints(0) : totals; }

  static Ints end_run(Ints totals, Ints sums) {
    if constexpr (in_pairs) {
      return totals + x86::dot_pairs(bits_as<Shorts>(sums), Shorts(1));
    }
    return sums;
  }
};

// Adds the products of the weights' `group` with that of the input, which is in `input(line)`.
// `weights(vector)` is a block for Format to decode.
template <class Format, int Lines, int Vectors>
void add_group(Floats (&sums)[Lines][Vectors], auto weights, uint group, auto input) {
  using Dot = Dots<Format>;
  const uint half = Format::group == 32 ? 0 : group % 2;
  const int which_sum = Format::group == 32 ? 2 : half;
  constexpr int zero = Dot::centres ? 0 : Format::zero;
  Ints totals[Lines][Vectors];
  UNROLLED(i, Lines) {
    UNROLLED(v, Vectors) totals[i][v] = InputBlock::times<-zero>(input(i)->sums[which_sum]);
  }
  UNROLLED(run, Dot::quads / Dot::run) {
    Ints parts[Lines][Vectors];
    UNROLLED(i, Lines) UNROLLED(v, Vectors) parts[i][v] = Dot::begin_run(totals[i][v]);
    UNROLLED(turn, Dot::run) {
      const uint quad = run * Dot::run + turn;
      Codes codes[Vectors];
      UNROLLED(v, Vectors) codes[v] = Format::codes(weights(v), group * Dot::quads + quad);
      UNROLLED(i, Lines) {
        const int given = input(i)->quads[4 * half + quad];
        UNROLLED(v, Vectors) parts[i][v] = Dot::add(parts[i][v], codes[v], given);
      }
    }
    UNROLLED(i, Lines) UNROLLED(v, Vectors) totals[i][v] = Dot::end_run(totals[i][v], parts[i][v]);
  }
  UNROLLED(v, Vectors) {
    const Floats scale = Format::scale(weights(v), group);
    Floats minimum;
    if constexpr (Format::has_minimum) minimum = Format::minimum(weights(v), group);
    UNROLLED(i, Lines) {
      Floats product = cast<float>(totals[i][v]) * scale;
      if constexpr (Format::has_minimum)
        product += InputBlock::once(input(i)->sums[which_sum]) * minimum;
      sums[i][v] += product * input(i)->scale;
    }
  }
}

// Asks a CPU for the cache lines of so many bytes.
template <int Bytes>
void prefetch_bytes(const GLOBAL uchar* start) {
  UNROLLED(line, (Bytes + 63) / 64) {
    __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<ulong>(start) + 64 * line));
  }
}

// What a panel takes for so many elements of each row.
template <class Format>
constexpr int panel_bytes(int elements) {
  return panel_height * Format::bytes * elements / Format::size;
}

// Where a panel starts.
const GLOBAL uchar* panel_at(const auto& weights, Index plane, Index row) {
  return weights.start + row_offset(weights, plane, row);
}

// Adds one of a panel's steps, from its row `lane` on. `input(line)` points to a line's blocks.
template <class Format, int Lines, int Vectors>
void add_step(Floats (&sums)[Lines][Vectors], const GLOBAL uchar* panel, Index lane, Index step,
              auto input) {
  constexpr int per_block = Format::size / Format::step;
  constexpr int groups = Format::step / Format::group;
  const GLOBAL uchar* start = panel + quotient(step, per_block) * (panel_height * Format::bytes);
  UNROLLED(group, groups) {
    if constexpr (threads == 1) {
      constexpr int bytes_ahead = 6 << 10;
      constexpr int bytes = panel_bytes<Format>(Format::group);
      prefetch_bytes<bytes>(panel + step * panel_bytes<Format>(Format::step) + group * bytes +
                            bytes_ahead);
    }
    add_group<Format>(
        sums, [&](int v) { return PanelBlock<Format, lanes>{start, lane + v * lanes}; },
        modulo(step, per_block) * groups + group,
        [&](int line) {
          return input(line) + step * (Format::step / 32) + group * Format::group / 32;
        });
  }
}
