// Intel's shuffles and block accesses, which frontend/opencl/intel_sub_groups.h declares.
#include "library.h"

#define SIZE get_max_sub_group_size()
#define LANE get_sub_group_local_id()

// Two values for each work-item make a row twice as long as the sub-group.
#define SHUFFLES(N, T)                                                                 \
  BUILTIN T##N intel_sub_group_shuffle(T##N x, uint from) {                            \
    return sub_group_broadcast(x, from);                                               \
  }                                                                                    \
  BUILTIN T##N intel_sub_group_shuffle_xor(T##N x, uint mask) {                        \
    return sub_group_broadcast(x, LANE ^ mask);                                        \
  }                                                                                    \
  BUILTIN T##N intel_sub_group_shuffle_down(T##N current, T##N next, uint delta) {     \
    const uint from = LANE + delta;                                                    \
    const T##N near = sub_group_broadcast(current, from);                              \
    const T##N far = sub_group_broadcast(next, from);                                  \
    return from < SIZE ? near : far;                                                   \
  }                                                                                    \
  BUILTIN T##N intel_sub_group_shuffle_up(T##N previous, T##N current, uint delta) {   \
    return intel_sub_group_shuffle_down(previous, current, SIZE - delta);              \
  }
FOR_WIDTHS(SHUFFLES, float)
FOR_WIDTHS(SHUFFLES, int)
FOR_WIDTHS(SHUFFLES, uint)
FOR_WIDTHS(SHUFFLES, half)
FOR_WIDTHS(SHUFFLES, double)
SHUFFLES(, long)
SHUFFLES(, ulong)

BUILTIN uint intel_sub_group_block_read(const global uint* p) { return p[LANE]; }
BUILTIN void intel_sub_group_block_write(global uint* p, uint x) { p[LANE] = x; }

#define BLOCKS(N)                                                             \
  BUILTIN uint##N intel_sub_group_block_read##N(const global uint* p) {       \
    return BY_LANE(uint, N, p[lane * SIZE + LANE]);                           \
  }                                                                           \
  BUILTIN void intel_sub_group_block_write##N(global uint* p, uint##N x) {    \
    FOR_LANES(N) p[lane * SIZE + LANE] = x[lane];                             \
  }
BLOCKS(2)
BLOCKS(4)
BLOCKS(8)
