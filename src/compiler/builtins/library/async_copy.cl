// The work-items of a group share a copy and do it at once, so waiting for it is a barrier.
#include "library.h"

#define FOR_MY_SHARE(count)                         \
  for (size_t i = get_local_linear_id(); i < count; \
       i += get_local_size(0) * get_local_size(1) * get_local_size(2))

#define COPY(T, to_space, from_space, to_index, from_index)                                     \
  BUILTIN event_t async_work_group_strided_copy(to_space T* to, const from_space T* from,       \
                                                size_t count, size_t stride, event_t event) {   \
    FOR_MY_SHARE(count) to[to_index] = from[from_index];                                        \
    return event;                                                                               \
  }                                                                                             \
  BUILTIN event_t async_work_group_copy(to_space T* to, const from_space T* from, size_t count, \
                                        event_t event) {                                        \
    return async_work_group_strided_copy(to, from, count, 1, event);                            \
  }

#define BOTH_WAYS(N, T)                   \
  COPY(T##N, local, global, i, i* stride) \
  COPY(T##N, global, local, i* stride, i)
#define ALL_WIDTHS(T, unused) FOR_WIDTHS(BOTH_WAYS, T)
FOR_INTEGERS(ALL_WIDTHS)
ALL_WIDTHS(half, )
ALL_WIDTHS(float, )
ALL_WIDTHS(double, )

#define WAIT(space)                                                   \
  BUILTIN void wait_group_events(int count, space event_t* events) {  \
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);              \
  }
WAIT(private)
WAIT(generic)
