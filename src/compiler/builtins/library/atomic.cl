// Atomics, as LLVM's atomic instructions.
#include "library.h"

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

// Local memory is the group's alone. For global memory the device's scope serves any narrower one.
#define SCOPE_global __MEMORY_SCOPE_DEVICE
#define SCOPE_local __MEMORY_SCOPE_WRKGRP

#define FOR_SHARED(M, ...) M(global, __VA_ARGS__) M(local, __VA_ARGS__)

// OpenCL 1.x, where atomics are relaxed.

#define OLD_UPDATE(space, prefix, T, name, operation)                                    \
  BUILTIN T prefix##_##name(volatile space T* p, T x) {                                  \
    return __scoped_atomic_##operation((space T*)p, x, __ATOMIC_RELAXED, SCOPE_##space); \
  }

#define OLD_ATOMICS(space, prefix, T)                                                      \
  OLD_UPDATE(space, prefix, T, add, fetch_add)                                             \
  OLD_UPDATE(space, prefix, T, sub, fetch_sub)                                             \
  OLD_UPDATE(space, prefix, T, min, fetch_min)                                             \
  OLD_UPDATE(space, prefix, T, max, fetch_max)                                             \
  OLD_UPDATE(space, prefix, T, and, fetch_and)                                             \
  OLD_UPDATE(space, prefix, T, or, fetch_or)                                               \
  OLD_UPDATE(space, prefix, T, xor, fetch_xor)                                             \
  OLD_UPDATE(space, prefix, T, xchg, exchange_n)                                           \
  BUILTIN T prefix##_inc(volatile space T* p) {                                            \
    return prefix##_add(p, (T)1);                                                          \
  }                                                                                        \
  BUILTIN T prefix##_dec(volatile space T* p) {                                            \
    return prefix##_add(p, (T) - 1);                                                       \
  }                                                                                        \
  BUILTIN T prefix##_cmpxchg(volatile space T* p, T expected, T x) {                       \
    __scoped_atomic_compare_exchange_n((space T*)p, &expected, x, false, __ATOMIC_RELAXED, \
                                       __ATOMIC_RELAXED, SCOPE_##space);                   \
    return expected;                                                                       \
  }
FOR_SHARED(OLD_ATOMICS, atomic, int)
FOR_SHARED(OLD_ATOMICS, atomic, uint)
FOR_SHARED(OLD_ATOMICS, atom, int)
FOR_SHARED(OLD_ATOMICS, atom, uint)
FOR_SHARED(OLD_ATOMICS, atom, long)
FOR_SHARED(OLD_ATOMICS, atom, ulong)

#define OLD_FLOAT_EXCHANGE(space, name)                              \
  BUILTIN float name(volatile space float* p, float x) {             \
    return as_float(atomic_xchg((volatile space int*)p, as_int(x))); \
  }
FOR_SHARED(OLD_FLOAT_EXCHANGE, atomic_xchg)

// OpenCL C 3.0. An order that is a constant leaves one instruction once the call is inlined.

#define UNPACK(...) __VA_ARGS__

// Defines name(parameters), name_explicit(parameters, order), and that with a scope.
#define ORDERED(R, name, parameters, arguments, body)                                    \
  BUILTIN R name##_explicit(UNPACK parameters, memory_order order) {                     \
    body;                                                                                \
  }                                                                                      \
  BUILTIN R name##_explicit(UNPACK parameters, memory_order order, memory_scope scope) { \
    return name##_explicit(UNPACK arguments, order);                                     \
  }                                                                                      \
  BUILTIN R name(UNPACK parameters) {                                                    \
    return name##_explicit(UNPACK arguments, memory_order_seq_cst);                      \
  }

#define FETCH(space, T, Operand, name)                                                \
  ORDERED(T, atomic_fetch_##name, (volatile space atomic_##T * p, Operand x), (p, x), \
          return __scoped_atomic_fetch_##name((space T*)p, (T)x, order, SCOPE_##space))

#define INTEGER_FETCH(name)             \
  FOR_SHARED(FETCH, int, int, name)     \
  FOR_SHARED(FETCH, uint, uint, name)   \
  FOR_SHARED(FETCH, long, long, name)   \
  FOR_SHARED(FETCH, ulong, ulong, name)
INTEGER_FETCH(add)
INTEGER_FETCH(sub)
INTEGER_FETCH(min)
INTEGER_FETCH(max)
INTEGER_FETCH(and)
INTEGER_FETCH(or)
INTEGER_FETCH(xor)
// An atomic_uintptr_t takes a ptrdiff_t.
FOR_SHARED(FETCH, ulong, long, add)
FOR_SHARED(FETCH, ulong, long, sub)

// The order for success is at least as strong as the one for failure, so it stands for both.
#define COMPARE_EXCHANGE(expected_space, space, T, Bits, name)                                   \
  BUILTIN bool name##_explicit(volatile space atomic_##T* p, expected_space T* expected, T x,    \
                               memory_order success, memory_order failure) {                     \
    Bits seen = as_##Bits(*expected);                                                            \
    const bool exchanged = exchange_if((space Bits*)p, &seen, as_##Bits(x), success);            \
    if (!exchanged) *expected = as_##T(seen);                                                    \
    return exchanged;                                                                            \
  }                                                                                              \
  BUILTIN bool name##_explicit(volatile space atomic_##T* p, expected_space T* expected, T x,    \
                               memory_order success, memory_order failure, memory_scope scope) { \
    return name##_explicit(p, expected, x, success, failure);                                    \
  }                                                                                              \
  BUILTIN bool name(volatile space atomic_##T* p, expected_space T* expected, T x) {             \
    return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst);          \
  }

#define EXCHANGE_IF(space, Bits)                                                     \
  HELPER bool exchange_if(space Bits* p, Bits* seen, Bits x, memory_order order) {   \
    if (order == memory_order_relaxed) {                                             \
      return __scoped_atomic_compare_exchange_n(p, seen, x, false, __ATOMIC_RELAXED, \
                                                __ATOMIC_RELAXED, SCOPE_##space);    \
    }                                                                                \
    return __scoped_atomic_compare_exchange_n(p, seen, x, false, __ATOMIC_SEQ_CST,   \
                                              __ATOMIC_SEQ_CST, SCOPE_##space);      \
  }
FOR_SHARED(EXCHANGE_IF, uint)
FOR_SHARED(EXCHANGE_IF, ulong)

#define ACCESSES(space, T, Bits)                                                               \
  BUILTIN void atomic_init(volatile space atomic_##T* p, T x) {                                \
    *(space T*)p = x;                                                                          \
  }                                                                                            \
  ORDERED(T, atomic_load, (volatile space atomic_##T * p), (p),                                \
          return as_##T(__scoped_atomic_load_n((space Bits*)p, order, SCOPE_##space)))         \
  ORDERED(void, atomic_store, (volatile space atomic_##T * p, T x), (p, x),                    \
          __scoped_atomic_store_n((space Bits*)p, as_##Bits(x), order, SCOPE_##space))         \
  ORDERED(T, atomic_exchange, (volatile space atomic_##T * p, T x), (p, x),                    \
          return as_##T(                                                                       \
              __scoped_atomic_exchange_n((space Bits*)p, as_##Bits(x), order, SCOPE_##space))) \
  FOR_SPACES(COMPARE_EXCHANGE, space, T, Bits, atomic_compare_exchange_strong)                 \
  FOR_SPACES(COMPARE_EXCHANGE, space, T, Bits, atomic_compare_exchange_weak)
FOR_SHARED(ACCESSES, int, uint)
FOR_SHARED(ACCESSES, uint, uint)
FOR_SHARED(ACCESSES, float, uint)
FOR_SHARED(ACCESSES, long, ulong)
FOR_SHARED(ACCESSES, ulong, ulong)
FOR_SHARED(ACCESSES, double, ulong)

#define FLAG(space, Flag)                                                 \
  ORDERED(bool, atomic_flag_test_and_set, (volatile space Flag * p), (p), \
          return atomic_exchange_explicit(p, 1, order) != 0)              \
  ORDERED(void, atomic_flag_clear, (volatile space Flag * p), (p),        \
          atomic_store_explicit(p, 0, order))
FOR_SHARED(FLAG, atomic_flag)
