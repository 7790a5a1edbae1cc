// What buffers and images share.
#pragma once

#include "api/opencl/objects.hpp"

namespace plait::opencl {

constexpr cl_mem_flags kernel_access_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_pointer_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags memory_flags = kernel_access_flags | host_access_flags | host_pointer_flags;

void check_flags(cl_mem_flags flags, cl_mem_flags allowed = memory_flags);
// Refuses a pointer that the flags do not call for, and the lack of one that they do.
void check_host_pointer(cl_mem_flags flags, const void* pointer);
// A view inherits the access that it does not name, and may not have more than its parent.
cl_mem_flags view_flags(const _cl_mem& parent, cl_mem_flags flags);
uint64_t largest_allocation(const _cl_context& context);

// All arguments have been checked. The contents are `extent` of `host`, as the flags say.
std::unique_ptr<_cl_mem> make_memory(cl_context context, cl_mem_flags flags,
                                     const core::Region& host, const Size3& extent,
                                     core::Sharing sharing = core::Sharing::None);
std::unique_ptr<_cl_mem> make_view(cl_mem parent, cl_mem_flags flags, const core::Range& range);

// `region` of the memory at `pointer`, which may lie in one of the context's allocations.
core::Region at_pointer(cl_context context, const void* pointer, const Size3& extent,
                        core::Region region = {}, cl_int code_if_too_long = CL_INVALID_VALUE);

_cl_mem& checked_buffer(cl_context context, cl_mem handle);
_cl_mem& checked_image(cl_context context, cl_mem handle);
// Refuses a range that does not lie within `buffer`.
core::Range checked_range(const _cl_mem& buffer, size_t offset, size_t size);
// Refuses if the flags deny that access to the host.
void require_host_access(const _cl_mem& memory, core::Access access);

}  // namespace plait::opencl
