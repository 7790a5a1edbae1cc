#include <limits>

#include <fmt/ranges.h>

#include "api/opencl/enqueue.hpp"
#include "api/opencl/entry.hpp"

namespace plait::opencl {
namespace {

constexpr uint64_t largest_size = std::numeric_limits<uint64_t>::max();

Size3 to_size3(const size_t* values, cl_uint dimensions, uint64_t padding) {
  Size3 size{padding, padding, padding};
  if (values != nullptr) std::copy_n(values, dimensions, size.begin());
  return size;
}

// Zero if it is too large to count.
uint64_t checked_volume(const Size3& size) {
  uint64_t product = 0;
  const bool overflows = __builtin_mul_overflow(size[0], size[1], &product) ||
                         __builtin_mul_overflow(product, size[2], &product);
  return overflows ? 0 : product;
}

void check_global_range(const Grid& grid) {
  require(checked_volume(grid.global_size) != 0, CL_INVALID_GLOBAL_WORK_SIZE,
          "The global size {} has more work-items than size_t can count.", grid.global_size);
  for (size_t axis = 0; axis < 3; ++axis) {
    require(grid.global_offset[axis] <= largest_size - grid.global_size[axis],
            CL_INVALID_GLOBAL_OFFSET, "The global offset {} plus the size {} is beyond size_t.",
            grid.global_offset, grid.global_size);
  }
}

void check_local_size(const Grid& grid, core::Variants& code) {
  const Size3& local = grid.local_size;
  const KernelInfo& kernel = code.kernel();
  const Size3 required = kernel.required_local_size.value_or(local);
  require(local == required, CL_INVALID_WORK_GROUP_SIZE,
          "The local size is {}, but the kernel '{}' requires {}.", local, kernel.name, required);
  const Size3& longest = code.device().info().max_local_size;
  for (size_t axis = 0; axis < 3; ++axis) {
    require(local[axis] <= longest[axis], CL_INVALID_WORK_ITEM_SIZE,
            "The local size {} has a side beyond the device's limits, {}.", local, longest);
    require(local[axis] != 0 &&
                (kernel.allows_uneven_groups || grid.global_size[axis] % local[axis] == 0),
            CL_INVALID_WORK_GROUP_SIZE, "The local size {} does not divide the global size {}.",
            local, grid.global_size);
  }
  const uint64_t limit = code.max_group_items();
  require(volume(local) <= limit, CL_INVALID_WORK_GROUP_SIZE,
          "The local size {} has {} work-items, but the kernel '{}' can have at most {}.", local,
          volume(local), kernel.name, limit);
}

std::shared_ptr<core::Event> launch(const Enqueue& call, const _cl_kernel& handle,
                                    cl_uint dimensions, const size_t* offset, const size_t* global,
                                    const size_t* local) {
  const std::optional<Grid> grid =
      checked_grid(handle, call.queue().device(), dimensions, offset, global, local);
  if (handle.defined) return handle.defined->launch(call.queue(), call.workspace(), call.order());
  if (!grid) return call.queue().skip(call.order());
  try {
    return call.queue().launch(handle.core, *grid, call.order());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::InvalidArgument) throw;
    throw Failure(CL_INVALID_KERNEL_ARGS, error.what());
  }
}

void enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                    const size_t* offset, const size_t* global, const size_t* local,
                    cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const _cl_kernel& checked_kernel = checked_in(queue->context.get(), kernel);
  call.done(CL_COMMAND_NDRANGE_KERNEL,
            launch(call, checked_kernel, dimensions, offset, global, local));
}

void enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                  const cl_event* wait_list, cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  const _cl_kernel& checked_kernel = checked_in(queue->context.get(), kernel);
  constexpr size_t one = 1;
  call.done(CL_COMMAND_TASK, launch(call, checked_kernel, 1, nullptr, &one, &one));
}

void suggest_local_size(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                        const size_t* offset, const size_t* global, size_t* local) {
  const Device& device = checked(queue).core->device();
  const std::optional<Grid> grid = checked_grid(checked_in(queue->context.get(), kernel), device,
                                                dimensions, offset, global, nullptr);
  require(grid || kernel->defined, CL_INVALID_GLOBAL_WORK_SIZE,
          "The global size is null or has a side of 0.");
  require(local != nullptr, CL_INVALID_VALUE, "The place for the local size is null.");
  std::copy_n(grid.value_or(Grid()).local_size.begin(), dimensions, local);
}

}  // namespace

std::optional<Grid> checked_grid(const _cl_kernel& kernel, const Device& device, cl_uint dimensions,
                                 const size_t* offset, const size_t* global, const size_t* local) {
  const std::shared_ptr<core::Variants>& code = kernel.core.code_on(device);
  require(code != nullptr, CL_INVALID_PROGRAM_EXECUTABLE, "The kernel '{}' was not built for {}.",
          kernel.core.info().name, device.info().name);
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION,
          "A launch has from 1 to 3 dimensions, not {}.", dimensions);
  if (kernel.defined) return std::nullopt;
  Grid grid{dimensions, to_size3(offset, dimensions, 0), to_size3(global, dimensions, 1)};
  // Since OpenCL 2.1, a launch of no work-items succeeds and does nothing.
  if (global == nullptr || std::ranges::count(grid.global_size, 0) != 0) return std::nullopt;
  check_global_range(grid);
  grid.local_size =
      local != nullptr ? to_size3(local, dimensions, 1) : code->choose_local_size(grid.global_size);
  check_local_size(grid, *code);
  return grid;
}

void add_enqueue_kernel_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clEnqueueNDRangeKernel, enqueue_kernel);
  PLAIT_ENTRY(clEnqueueTask, enqueue_task);
}

void add_enqueue_kernel_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR, suggest_local_size);
}

}  // namespace plait::opencl
