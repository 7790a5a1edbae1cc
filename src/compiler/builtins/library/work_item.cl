// Work-item functions, barriers and fences, on the operations of ir/intrinsics.hpp.
#include "library.h"

#define QUERY(function, query, beyond)          \
  PURE size_t __plait_##query##_x(void);        \
  PURE size_t __plait_##query##_y(void);        \
  PURE size_t __plait_##query##_z(void);        \
  BUILTIN size_t function(uint axis) {          \
    const size_t x = __plait_##query##_x();     \
    const size_t y = __plait_##query##_y();     \
    const size_t z = __plait_##query##_z();     \
    const size_t low = axis == 0 ? x : y;       \
    const size_t high = axis == 2 ? z : beyond; \
    return axis < 2 ? low : high;               \
  }

QUERY(get_global_id, global_id, 0)
QUERY(get_local_id, local_id, 0)
QUERY(get_group_id, group_id, 0)
QUERY(get_global_offset, global_offset, 0)
QUERY(get_global_size, global_size, 1)
QUERY(get_local_size, local_size, 1)
QUERY(get_enqueued_local_size, enqueued_local_size, 1)
QUERY(get_num_groups, group_count, 1)

PURE size_t __plait_dimensions_x(void);

BUILTIN uint get_work_dim(void) { return __plait_dimensions_x(); }

PURE size_t __plait_local_index_x(void);

BUILTIN size_t get_local_linear_id(void) { return __plait_local_index_x(); }

HELPER size_t from_offset(uint axis) { return get_global_id(axis) - get_global_offset(axis); }

BUILTIN size_t get_global_linear_id(void) {
  return (from_offset(2) * get_global_size(1) + from_offset(1)) * get_global_size(0) +
         from_offset(0);
}

void __plait_barrier(void);

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
  if ((flags & CLK_GLOBAL_MEM_FENCE) != 0 && scope != memory_scope_work_group) {
    __scoped_atomic_thread_fence(order, __MEMORY_SCOPE_DEVICE);
  } else {
    __scoped_atomic_thread_fence(order, __MEMORY_SCOPE_WRKGRP);
  }
}

// Programs use these to pass data between groups, so they reach the whole device.
BUILTIN void mem_fence(cl_mem_fence_flags flags) {
  atomic_work_item_fence(flags, memory_order_seq_cst, memory_scope_device);
}

BUILTIN void read_mem_fence(cl_mem_fence_flags flags) {
  atomic_work_item_fence(flags, memory_order_acquire, memory_scope_device);
}

BUILTIN void write_mem_fence(cl_mem_fence_flags flags) {
  atomic_work_item_fence(flags, memory_order_release, memory_scope_device);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __plait_barrier(); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __plait_barrier(); }

#define SCOPED_BARRIER(name)                                                               \
  BUILTIN void name(cl_mem_fence_flags flags, memory_scope scope) {                        \
    const bool wide = scope == memory_scope_device || scope == memory_scope_all_devices;   \
    if (wide) atomic_work_item_fence(flags, memory_order_release, scope);                  \
    name(flags);                                                                           \
    if (wide) atomic_work_item_fence(flags, memory_order_acquire, scope);                  \
  }
SCOPED_BARRIER(work_group_barrier)
SCOPED_BARRIER(sub_group_barrier)

ulong nvptx_global_timer(void) __asm("llvm.nvvm.read.ptx.sreg.globaltimer");

// Each multiprocessor of a GPU counts its own cycles, while a CPU's cores share one count.
ulong __plait_sub_group_clock(void) { return __builtin_readcyclecounter(); }
ulong __plait_device_clock(void) {
  return ON_NVPTX ? nvptx_global_timer() : __builtin_readcyclecounter();
}
