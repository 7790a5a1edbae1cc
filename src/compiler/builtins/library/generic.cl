// The functions on generic pointers, other than atomics and those that store halves.
#include "library.h"

PURE size_t __plait_arena_x(void);
PURE size_t __plait_arena_y(void);
PURE size_t __plait_arena_z(void);
PURE bool nvptx_is_shared(const private void*) __asm("llvm.nvvm.isspacep.shared");
PURE bool nvptx_is_local(const private void*) __asm("llvm.nvvm.isspacep.local");

HELPER bool is_between(const void* p, size_t start, size_t end) {
  return (size_t)p - start < end - start;
}

// A GPU's private pointers are generic ones.
HELPER bool is_local(const void* p) {
  if (ON_NVPTX) return nvptx_is_shared((const private void*)(size_t)p);
  return is_between(p, __plait_arena_x(), __plait_arena_y());
}

HELPER bool is_private(const void* p) {
  if (ON_NVPTX) return nvptx_is_local((const private void*)(size_t)p);
  return is_between(p, __plait_arena_y(), __plait_arena_z());
}

// Clang calls these for to_global and its kin.
local void* __to_local(void* p) { return is_local(p) ? (local void*)p : NULL; }
private void* __to_private(void* p) { return is_private(p) ? (private void*)p : NULL; }
global void* __to_global(void* p) { return is_local(p) || is_private(p) ? NULL : (global void*)p; }

BUILTIN cl_mem_fence_flags get_fence(const void* p) {
  return is_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
BUILTIN cl_mem_fence_flags get_fence(void* p) { return get_fence((const void*)p); }

SECOND_RESULTS(generic, float)
SECOND_RESULTS(generic, double)

// A vector of three is stored as one of four, so it goes by elements.
#define LOAD_AND_STORE(N, T)                                                  \
  typedef T##N __attribute__((aligned(sizeof(T)))) loose_##T##N;              \
  BUILTIN T##N vload##N(size_t offset, const T* p) {                          \
    p += N * offset;                                                          \
    return N == 3 ? BY_LANE(T, N, p[lane]) : *(const loose_##T##N*)p;         \
  }                                                                           \
  BUILTIN void vstore##N(T##N x, size_t offset, T* p) {                       \
    p += N * offset;                                                          \
    if (N == 3) {                                                             \
      FOR_LANES(N) p[lane] = x[lane];                                         \
    } else {                                                                  \
      *(loose_##T##N*)p = x;                                                  \
    }                                                                         \
  }
#define ACCESSES(T, unused) FOR_VECTORS(LOAD_AND_STORE, T)
FOR_INTEGERS(ACCESSES)
ACCESSES(float, )
ACCESSES(double, )

BUILTIN float vload_half(size_t offset, const half* p) { return p[offset]; }

#define LOAD_HALVES(N, unused)                                                   \
  BUILTIN float##N vload_half##N(size_t offset, const half* p) {                 \
    return __builtin_convertvector(vload##N(offset, p), float##N);               \
  }                                                                              \
  BUILTIN float##N vloada_half##N(size_t offset, const half* p) {                \
    if (N == 3) return vload_half##N(0, p + 4 * offset);                         \
    return __builtin_convertvector(((const half##N*)p)[offset], float##N);       \
  }
FOR_VECTORS(LOAD_HALVES)
