// Multiplies slabs with mma.sync, a warp at a time. MMA is the instruction.
#pragma once

#include "shared_slabs.hpp"

constexpr bool is_asynchronous = false;

// Four matrices of 8 lines by 16 bytes: both halves of 16 lines, then the same further in depth.
template <bool IsAlongDepth>
Vec<uint, 4> load_fragments(uint slab, uint first_line, uint step) {
  const uint lane = thread_id() % 32U;
  const uint line = first_line + (lane & 8);
  const uint half = 2 * step + lane / 16;
  uint r[4];
  if constexpr (IsAlongDepth) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(slab + piece_offset(line + lane % 8, half))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(slab + piece_offset(line / 64 * 64 + half * 8 + lane % 8, line % 64 / 8))
                 : "memory");
  }
  return {r[0], r[1], r[2], r[3]};
}

// Turing's instructions are a half or a quarter of the size.
inline void multiply_fragments(Sum* d, Vec<uint, 4> a, Vec<uint, 2> b) {
  if constexpr (target::sm >= 80) {
    asm volatile(MMA " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  } else if constexpr (is_real<Sum>) {
    UNROLLED(half, 2) {
      asm volatile(MMA " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                   : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
                   : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
    }
  } else {
    UNROLLED(part, 4) {
      asm volatile(MMA " {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+r"(d[part % 2 * 2]), "+r"(d[part % 2 * 2 + 1])
                   : "r"(a[part]), "r"(b[part / 2]));
    }
  }
}

// Adds to the warp's sums, whose corner in the tile is at `row` and `column`.
inline void multiply_slabs(WarpSums& sums, uint a_slab, uint b_slab, uint row, uint column) {
  UNROLLED(step, 4) {
    Vec<uint, 4> a[warp_rows / 16];
    UNROLLED(i, warp_rows / 16) a[i] = load_fragments<a_is_along_depth>(a_slab, row + 16 * i, step);
    UNROLLED(j, warp_columns / 16) {
      const Vec<uint, 4> b = load_fragments<b_is_along_depth>(b_slab, column + 16 * j, step);
      UNROLLED(i, warp_rows / 16) {
        multiply_fragments(&sums[i][8 * j], a[i], b.even);
        multiply_fragments(&sums[i][8 * j + 4], a[i], b.odd);
      }
    }
  }
}

template <int Latest>
void await_products(WarpSums& /*sums*/) {}
