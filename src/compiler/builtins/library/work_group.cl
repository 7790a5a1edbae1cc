// Work-group collectives, on those of sub-groups and the memory of passes/collectives.hpp. Each ends
// with a barrier, after which the next may use that memory.
#include "library.h"

PURE local void* __plait_collective_memory(void);

HELPER void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }

#define BROADCAST(T)                                                                    \
  HELPER T broadcast(T x, bool is_source) {                                             \
    local T* slot = __plait_collective_memory();                                        \
    if (is_source) *slot = x;                                                           \
    meet();                                                                             \
    x = *slot;                                                                          \
    meet();                                                                             \
    return x;                                                                           \
  }                                                                                     \
  BUILTIN T work_group_broadcast(T value, size_t x) {                                   \
    return broadcast(value, get_local_linear_id() == x);                                \
  }                                                                                     \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {                         \
    return work_group_broadcast(value, x, y, 0);                                        \
  }                                                                                     \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {               \
    return broadcast(value, (get_local_id(0) == x) & (get_local_id(1) == y) & (get_local_id(2) == z)); \
  }

// From a scan within each sub-group, `across` combines all sub-groups or those before this one. A CPU
// runs them in order and keeps one running result; without the broadcast, the vectorizer would take
// that to be the same for the whole group. On a GPU each has a slot, which everyone reads.
#define COLLECTIVES(T, name, combine, identity)                                      \
  HELPER T across_##name(T within, bool of_all) {                                     \
    local T* slots = __plait_collective_memory();                                    \
    const uint last = get_sub_group_size() - 1;                                      \
    const uint id = get_sub_group_id();                                              \
    T result = identity;                                                             \
    if (ON_NVPTX) {                                                                  \
      if (get_sub_group_local_id() == last) slots[id] = within;                         \
      meet();                                                                        \
      const uint count = of_all ? get_num_sub_groups() : id;                         \
      for (uint other = 0; other < count; ++other) result = combine(result, slots[other]); \
    } else {                                                                         \
      const T so_far = sub_group_broadcast(*slots, 0);                               \
      result = id != 0 ? so_far : result;                                            \
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);                                        \
      *slots = combine(result, sub_group_shuffle(within, last));                                           \
      if (of_all) {                                                                  \
        meet();                                                                      \
        result = *slots;                                                             \
      }                                                                              \
    }                                                                                \
    meet();                                                                          \
    return result;                                                                   \
  }                                                                                  \
  BUILTIN T work_group_reduce_##name(T x) {                                          \
    return across_##name(sub_group_scan_inclusive_##name(x), true);                  \
  }                                                                                  \
  BUILTIN T work_group_scan_inclusive_##name(T x) {                                  \
    const T within = sub_group_scan_inclusive_##name(x);                             \
    return combine(across_##name(within, false), within);                            \
  }                                                                                  \
  BUILTIN T work_group_scan_exclusive_##name(T x) {                                  \
    const T within = sub_group_scan_inclusive_##name(x);                             \
    const T before = sub_group_shuffle_up(within, 1);                                \
    const T earlier = across_##name(within, false);                                  \
    return get_sub_group_local_id() == 0 ? earlier : (T)combine(earlier, before);    \
  }

#define WRAPPING_ADD(x, y) ((ulong)(x) + (ulong)(y))
#define ADD(x, y) ((x) + (y))

#define ALL(T, add_of, min_of, max_of, least, most) \
  BROADCAST(T)                                      \
  COLLECTIVES(T, add, add_of, 0)                    \
  COLLECTIVES(T, min, min_of, most)                 \
  COLLECTIVES(T, max, max_of, least)
ALL(int, WRAPPING_ADD, min, max, INT_MIN, INT_MAX)
ALL(uint, ADD, min, max, 0, UINT_MAX)
ALL(long, WRAPPING_ADD, min, max, LONG_MIN, LONG_MAX)
ALL(ulong, ADD, min, max, 0, ULONG_MAX)
ALL(half, ADD, fmin, fmax, -INFINITY, INFINITY)
ALL(float, ADD, fmin, fmax, -INFINITY, INFINITY)
ALL(double, ADD, fmin, fmax, -INFINITY, INFINITY)

BUILTIN int work_group_any(int vote) { return work_group_reduce_max(vote != 0); }
BUILTIN int work_group_all(int vote) { return work_group_reduce_min(vote != 0); }
