// Sub-group functions, on the three operations of ir/intrinsics.hpp. Any of a sub-group's
// work-items may be absent.
#include "library.h"

PURE size_t __plait_sub_group_size_x(void);
uint __plait_sub_group_ballot(uint);
uint __plait_sub_group_shuffle(uint value, uint from);
void __plait_sub_group_barrier(void);

#define SIZE ((uint)__plait_sub_group_size_x())
#define EVERYONE (UINT_MAX >> (32 - SIZE))
#define LANE get_sub_group_local_id()
#define PRESENT ballot_of(1)

#define FOR_NUMBERS(M, ...) \
  FOR_INTEGERS(M, __VA_ARGS__) M(half, __VA_ARGS__) M(float, __VA_ARGS__) M(double, __VA_ARGS__)

// A GPU's operations span a warp, which holds several sub-groups if a kernel requires short ones.
HELPER uint first_in_warp(void) { return get_local_linear_id() & (32 - SIZE); }

HELPER uint ballot_of(uint vote) {
  const uint votes = __plait_sub_group_ballot(vote);
  return ON_NVPTX ? votes >> first_in_warp() & EVERYONE : votes;
}

HELPER uint word_of(uint word, uint lane) {
  return __plait_sub_group_shuffle(word, lane % SIZE + (ON_NVPTX ? first_in_warp() : 0));
}

#define VOLUME(side) ((uint)(side(0) * side(1) * side(2)))

BUILTIN uint get_max_sub_group_size(void) { return SIZE; }

BUILTIN uint get_sub_group_local_id(void) { return (uint)get_local_linear_id() % SIZE; }

BUILTIN uint get_sub_group_id(void) { return (uint)get_local_linear_id() / SIZE; }

BUILTIN uint get_num_sub_groups(void) {
  return (VOLUME(get_local_size) + SIZE - 1) / SIZE;
}

BUILTIN uint get_enqueued_num_sub_groups(void) {
  return (VOLUME(get_enqueued_local_size) + SIZE - 1) / SIZE;
}

// Written so that it is a constant where the group is known to be whole sub-groups.
BUILTIN uint get_sub_group_size(void) {
  const uint items = VOLUME(get_local_size), rest = items % SIZE;
  return rest != 0 && get_sub_group_id() == items / SIZE ? rest : SIZE;
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __plait_sub_group_barrier(); }

// Votes and ballots.

HELPER uint lanes_before(void) { return (1u << LANE) - 1; }
HELPER uint lanes_through(void) { return (2u << LANE) - 1; }
HELPER uint cluster(uint size) { return UINT_MAX >> (32 - size) << (LANE & -size); }
HELPER uint lowest(uint lanes) { return __builtin_ctzg(lanes, 32); }
HELPER uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(1u << LANE); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_before()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_through()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(EVERYONE & ~lanes_before()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(EVERYONE & ~lanes_through()); }

BUILTIN int sub_group_elect(void) { return (PRESENT & lanes_before()) == 0; }
BUILTIN int sub_group_non_uniform_any(int vote) { return ballot_of(vote) != 0; }
BUILTIN int sub_group_non_uniform_all(int vote) { return ballot_of(!vote) == 0; }
BUILTIN uint4 sub_group_ballot(int vote) { return as_ballot(ballot_of(vote)); }
BUILTIN int sub_group_any(int vote) { return ballot_of(vote) != 0; }
BUILTIN int sub_group_all(int vote) { return ballot_of(!vote) == 0; }

BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> LANE & 1; }

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return ballot.x >> lane & 1; }

BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) {
  return __builtin_popcount(ballot.x & EVERYONE);
}

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return __builtin_popcount(ballot.x & lanes_through());
}

BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  return __builtin_popcount(ballot.x & lanes_before());
}

BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return lowest(ballot.x & EVERYONE); }

BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) {
  return 31 - __builtin_clzg(ballot.x & EVERYONE, 32);
}

// Shuffles.

#define SHUFFLES(T, ...)                                                                  \
  BUILTIN T sub_group_shuffle(T x, uint lane) {                                           \
    union { T value; uint words[2]; } bits = {.words = {0, 0}};                            \
    bits.value = x;                                                                       \
    bits.words[0] = word_of(bits.words[0], lane);                \
    if (sizeof x > 4) bits.words[1] = word_of(bits.words[1], lane); \
    return bits.value;                                                                    \
  }                                                                                       \
  BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, LANE ^ mask); }    \
  BUILTIN T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, LANE - delta); }   \
  BUILTIN T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, LANE + delta); } \
  BUILTIN T sub_group_rotate(T x, int delta) { return sub_group_shuffle(x, LANE + delta); } \
  BUILTIN T sub_group_clustered_rotate(T x, int delta, uint size) {                       \
    return sub_group_shuffle(x, (LANE & -size) | ((LANE + delta) & (size - 1)));          \
  }                                                                                       \
  BUILTIN T __sub_group_quad_broadcast(T x, uint lane) {                                  \
    return sub_group_shuffle(x, (LANE & ~3u) | (lane & 3));                               \
  }                                                                                       \
  BUILTIN T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, lowest(PRESENT)); } \
  BUILTIN int sub_group_non_uniform_all_equal(T x) {                                      \
    return sub_group_non_uniform_all(x == sub_group_broadcast_first(x));                  \
  }
FOR_NUMBERS(SHUFFLES)

#define VECTOR_BROADCAST(N, T)                                        \
  BUILTIN T##N sub_group_broadcast(T##N x, uint from) {               \
    return BY_LANE(T, N, sub_group_shuffle(x[lane], from));           \
  }
#define NON_UNIFORM_BROADCAST(N, T)                                   \
  BUILTIN T##N sub_group_non_uniform_broadcast(T##N x, uint from) {   \
    return sub_group_broadcast(x, from);                              \
  }
#define BROADCASTS(T, unused)                                                           \
  BUILTIN T sub_group_broadcast(T x, uint from) { return sub_group_shuffle(x, from); }  \
  FOR_VECTORS(VECTOR_BROADCAST, T)                                                      \
  FOR_WIDTHS(NON_UNIFORM_BROADCAST, T)
FOR_NUMBERS(BROADCASTS)

// Reductions and scans. A whole sub-group takes a logarithmic number of steps. Any other goes
// through those that are present one by one, and each work-item takes in the `wanted` ones.

#define FOR_DISTANCES(limit) \
  _Pragma("unroll") for (uint distance = 1; distance < 32; distance *= 2) if (distance < limit)

#define COLLECTIVES(T, name, combine, identity)                                  \
  HELPER T gather_##name(T x, uint present, uint wanted) {                       \
    T result = identity;                                                         \
    _Pragma("nounroll") for (; present != 0; present &= present - 1) {           \
      const T combined = combine(result, sub_group_shuffle(x, lowest(present))); \
      result = (wanted & present & -present) != 0 ? combined : result;           \
    }                                                                            \
    return result;                                                               \
  }                                                                              \
  HELPER T scan_##name(T x) {                                                    \
    FOR_DISTANCES(SIZE) {                                                        \
      const T combined = combine(sub_group_shuffle_up(x, distance), x);          \
      x = LANE >= distance ? combined : x;                                       \
    }                                                                            \
    return x;                                                                    \
  }                                                                              \
  HELPER T scan_before_##name(T x) {                                             \
    const T before = sub_group_shuffle_up(scan_##name(x), 1);                    \
    return LANE == 0 ? (T)(identity) : before;                                   \
  }                                                                              \
  BUILTIN T sub_group_clustered_reduce_##name(T x, uint size) {                  \
    size = size < SIZE ? size : SIZE;                                            \
    const uint present = PRESENT;                                                \
    if (present != EVERYONE) return gather_##name(x, present, cluster(size)); \
    FOR_DISTANCES(size) x = combine(x, sub_group_shuffle_xor(x, distance));      \
    return x;                                                                    \
  }                                                                              \
  BUILTIN T sub_group_non_uniform_reduce_##name(T x) {                           \
    return sub_group_clustered_reduce_##name(x, SIZE);                           \
  }                                                                              \
  BUILTIN T sub_group_non_uniform_scan_inclusive_##name(T x) {                   \
    const uint present = PRESENT;                                                \
    return present != EVERYONE ? gather_##name(x, present, lanes_through()) : scan_##name(x); \
  }                                                                              \
  BUILTIN T sub_group_non_uniform_scan_exclusive_##name(T x) {                   \
    const uint present = PRESENT;                                                \
    return present != EVERYONE ? gather_##name(x, present, lanes_before()) : scan_before_##name(x); \
  }

// These also have forms that all of a sub-group must reach. A group's last one may be short, but a
// scan takes nothing from later lanes.
#define UNIFORM_COLLECTIVES(T, name, combine, identity)                              \
  COLLECTIVES(T, name, combine, identity)                                            \
  BUILTIN T sub_group_scan_inclusive_##name(T x) { return scan_##name(x); }          \
  BUILTIN T sub_group_scan_exclusive_##name(T x) { return scan_before_##name(x); }   \
  BUILTIN T sub_group_reduce_##name(T x) {                                           \
    return sub_group_shuffle(scan_##name(x), get_sub_group_size() - 1);              \
  }

// Integers wrap, whatever their sign.
#define WRAPPING_ADD(x, y) ((ulong)(x) + (ulong)(y))
#define WRAPPING_MUL(x, y) ((ulong)(x) * (ulong)(y))
#define AND(x, y) ((x) & (y))
#define OR(x, y) ((x) | (y))
#define XOR(x, y) ((x) ^ (y))
#define ADD(x, y) ((x) + (y))
#define MUL(x, y) ((x) * (y))

#define INTEGER_COLLECTIVES(T, least, most) \
  UNIFORM_COLLECTIVES(T, add, WRAPPING_ADD, 0)      \
  COLLECTIVES(T, mul, WRAPPING_MUL, 1)      \
  UNIFORM_COLLECTIVES(T, min, __builtin_elementwise_min, most)  \
  UNIFORM_COLLECTIVES(T, max, __builtin_elementwise_max, least) \
  COLLECTIVES(T, and, AND, (T) - 1)         \
  COLLECTIVES(T, or, OR, 0)                 \
  COLLECTIVES(T, xor, XOR, 0)
INTEGER_COLLECTIVES(char, CHAR_MIN, CHAR_MAX)
INTEGER_COLLECTIVES(uchar, 0, UCHAR_MAX)
INTEGER_COLLECTIVES(short, SHRT_MIN, SHRT_MAX)
INTEGER_COLLECTIVES(ushort, 0, USHRT_MAX)
INTEGER_COLLECTIVES(int, INT_MIN, INT_MAX)
INTEGER_COLLECTIVES(uint, 0, UINT_MAX)
INTEGER_COLLECTIVES(long, LONG_MIN, LONG_MAX)
INTEGER_COLLECTIVES(ulong, 0, ULONG_MAX)

#define FLOAT_COLLECTIVES(T)          \
  UNIFORM_COLLECTIVES(T, add, ADD, 0)         \
  COLLECTIVES(T, mul, MUL, 1)         \
  UNIFORM_COLLECTIVES(T, min, fmin, INFINITY) \
  UNIFORM_COLLECTIVES(T, max, fmax, -INFINITY)
FLOAT_COLLECTIVES(half)
FLOAT_COLLECTIVES(float)
FLOAT_COLLECTIVES(double)

// Logical operations, on the votes of the `wanted` lanes.

HELPER int logical_and(int vote, uint wanted) { return (ballot_of(!vote) & wanted) == 0; }
HELPER int logical_or(int vote, uint wanted) { return (ballot_of(vote) & wanted) != 0; }
HELPER int logical_xor(int vote, uint wanted) {
  return __builtin_popcount(ballot_of(vote) & wanted) & 1;
}

#define LOGICAL(name)                                                                            \
  BUILTIN int sub_group_non_uniform_reduce_##name(int x) { return name(x, EVERYONE); }           \
  BUILTIN int sub_group_non_uniform_scan_inclusive_##name(int x) { return name(x, lanes_through()); } \
  BUILTIN int sub_group_non_uniform_scan_exclusive_##name(int x) { return name(x, lanes_before()); }  \
  BUILTIN int sub_group_clustered_reduce_##name(int x, uint size) {                              \
    return name(x, cluster(size < SIZE ? size : SIZE));                                          \
  }
LOGICAL(logical_and)
LOGICAL(logical_or)
LOGICAL(logical_xor)
