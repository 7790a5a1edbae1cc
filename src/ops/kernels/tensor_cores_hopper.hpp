// Multiplies slabs with wgmma, four warps at a time. MMA is the instruction with its operands, of
// which MMA_SUMS binds the sums.
#pragma once

#include "shared_slabs.hpp"

constexpr bool is_asynchronous = true;

// Tells the instruction where an operand's 32 bytes of depth lie, and how.
template <bool IsAlongDepth>
ulong describe(uint slab, int step) {
  constexpr ulong next_64_lines = IsAlongDepth ? piece_bytes : 64 * stripe_bytes;
  constexpr ulong next_8_stripes = 8 * stripe_bytes;
  constexpr ulong permutes_whole_stripes = 1;
  const uint start = slab + step * (IsAlongDepth ? 32 : 16 * stripe_bytes);
  return start >> 4 | next_64_lines >> 4 << 16 | next_8_stripes >> 4 << 32 |
         permutes_whole_stripes << 62;
}

// Starts to add to the warp's sums, which begin at `row` of the tile.
inline void multiply_slabs(WarpSums& sums, uint a_slab, uint b_slab, uint row, uint /*column*/) {
  Sum* d = sums[0];
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  UNROLLED(step, 4) {
    asm volatile(MMA
                 : MMA_SUMS
                 : [a] "l"(describe<a_is_along_depth>(a_slab + row / 64 * 64 * stripe_bytes, step)),
                   [b] "l"(describe<b_is_along_depth>(b_slab, step))
                 : "memory");
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but the latest calls of `multiply_slabs`.
template <int Latest>
void await_products(WarpSums& sums) {
  Sum* d = sums[0];
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Latest) : "memory");
  // The sums may not be read before this point.
  if constexpr (Latest == 0) asm volatile("" : MMA_SUMS::"memory");
}
