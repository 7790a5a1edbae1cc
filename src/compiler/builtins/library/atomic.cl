// Atomics, as LLVM's atomic instructions.
#include "library.h"

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

// Local memory is the group's alone. For other memory the device's scope serves all: a GPU shares no
// atomics with other devices.
#define SCOPE_generic __MEMORY_SCOPE_DEVICE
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

// OpenCL C 2.0. An order that is a constant leaves one instruction once the call is inlined.

#define FOR_ATOMIC_SPACES(M, ...) FOR_SHARED(M, __VA_ARGS__) M(generic, __VA_ARGS__)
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

#define INTEGER_FETCH(name)                    \
  FOR_ATOMIC_SPACES(FETCH, int, int, name)     \
  FOR_ATOMIC_SPACES(FETCH, uint, uint, name)   \
  FOR_ATOMIC_SPACES(FETCH, long, long, name)   \
  FOR_ATOMIC_SPACES(FETCH, ulong, ulong, name)
#define NUMBER_FETCH(name)                       \
  INTEGER_FETCH(name)                            \
  FOR_ATOMIC_SPACES(FETCH, half, half, name)     \
  FOR_ATOMIC_SPACES(FETCH, float, float, name)   \
  FOR_ATOMIC_SPACES(FETCH, double, double, name)
NUMBER_FETCH(add)
NUMBER_FETCH(sub)
NUMBER_FETCH(min)
NUMBER_FETCH(max)
INTEGER_FETCH(and)
INTEGER_FETCH(or)
INTEGER_FETCH(xor)
// An atomic_uintptr_t takes a ptrdiff_t.
FOR_ATOMIC_SPACES(FETCH, ulong, long, add)
FOR_ATOMIC_SPACES(FETCH, ulong, long, sub)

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
  HELPER bool exchange_if(space Bits* p, private Bits* seen, Bits x, memory_order order) { \
    if (order == memory_order_relaxed) {                                             \
      return __scoped_atomic_compare_exchange_n(p, seen, x, false, __ATOMIC_RELAXED, \
                                                __ATOMIC_RELAXED, SCOPE_##space);    \
    }                                                                                \
    return __scoped_atomic_compare_exchange_n(p, seen, x, false, __ATOMIC_SEQ_CST,   \
                                              __ATOMIC_SEQ_CST, SCOPE_##space);      \
  }
FOR_ATOMIC_SPACES(EXCHANGE_IF, uint)
FOR_ATOMIC_SPACES(EXCHANGE_IF, ulong)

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
              __scoped_atomic_exchange_n((space Bits*)p, as_##Bits(x), order, SCOPE_##space)))

#define COMPARE_EXCHANGES(expected_space, space, T, Bits)                          \
  COMPARE_EXCHANGE(expected_space, space, T, Bits, atomic_compare_exchange_strong) \
  COMPARE_EXCHANGE(expected_space, space, T, Bits, atomic_compare_exchange_weak)

#define ALL_ACCESSES(T, Bits)                    \
  FOR_ATOMIC_SPACES(ACCESSES, T, Bits)           \
  FOR_SPACES(COMPARE_EXCHANGES, global, T, Bits) \
  FOR_SPACES(COMPARE_EXCHANGES, local, T, Bits)  \
  COMPARE_EXCHANGES(generic, generic, T, Bits)
ALL_ACCESSES(int, uint)
ALL_ACCESSES(uint, uint)
ALL_ACCESSES(float, uint)
ALL_ACCESSES(long, ulong)
ALL_ACCESSES(ulong, ulong)
ALL_ACCESSES(double, ulong)
FOR_ATOMIC_SPACES(ACCESSES, half, ushort)

// Clang declares the stores of halves with an operand that is atomic too.
#define STORE_HALF(space, unused)                                                               \
  HELPER void store_half(volatile space void* p, private half* x, memory_order order) {         \
    __scoped_atomic_store_n((space ushort*)p, as_ushort(*x), order, SCOPE_##space);             \
  }                                                                                             \
  BUILTIN void atomic_store_explicit(volatile space atomic_half* p, atomic_half x,              \
                                     memory_order order, memory_scope scope) {                  \
    store_half(p, (private half*)&x, order);                                                    \
  }                                                                                             \
  BUILTIN void atomic_store_explicit(volatile space atomic_half* p, atomic_half x,              \
                                     memory_order order) {                                      \
    store_half(p, (private half*)&x, order);                                                    \
  }                                                                                             \
  BUILTIN void atomic_store(volatile space atomic_half* p, atomic_half x) {                     \
    store_half(p, (private half*)&x, memory_order_seq_cst);                                     \
  }
FOR_ATOMIC_SPACES(STORE_HALF)

#define FLAG(space, Flag)                                                 \
  ORDERED(bool, atomic_flag_test_and_set, (volatile space Flag * p), (p), \
          return atomic_exchange_explicit(p, 1, order) != 0)              \
  ORDERED(void, atomic_flag_clear, (volatile space Flag * p), (p),        \
          atomic_store_explicit(p, 0, order))
FOR_ATOMIC_SPACES(FLAG, atomic_flag)
