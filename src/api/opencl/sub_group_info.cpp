// What a kernel's sub-groups would be, for programs that plan their launches.
#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"

namespace plait::opencl {
namespace {

uint64_t sub_group_size(const core::Variants& code) {
  return code.kernel().sub_group_size(code.device().info().kind != DeviceKind::Cpu);
}

// From one to `most` sizes.
std::span<const size_t> checked_sizes(const void* input, size_t bytes, size_t most) {
  const size_t count = bytes / sizeof(size_t);
  require(input != nullptr && bytes % sizeof(size_t) == 0 && count >= 1 && count <= most,
          CL_INVALID_VALUE, "The query's input is null, or its {} bytes are not 1 to {} sizes.",
          bytes, most);
  return {static_cast<const size_t*>(input), count};
}

uint64_t items_in(std::span<const size_t> local_size) {
  uint64_t items = 1;
  for (const size_t side : local_size) items *= side;
  return items;
}

// Zeros if no group has that many sub-groups.
Size3 local_size_for(uint64_t sub_groups, core::Variants& code) {
  const uint64_t size = sub_group_size(code);
  if (const std::optional<Size3>& required = code.kernel().required_local_size) {
    return divide_up(volume(*required), size) == sub_groups ? *required : Size3{};
  }
  const bool fits = sub_groups != 0 && sub_groups <= code.max_group_items() / size;
  return fits ? Size3{sub_groups * size, 1, 1} : Size3{};
}

void get_sub_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                        size_t input_size, const void* input, size_t size, void* value,
                        size_t* size_out) {
  core::Variants& code = checked_code(checked(kernel), device);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      checked_sizes(input, input_size, 3);
      return reply.value<size_t>(sub_group_size(code));
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      return reply.value<size_t>(
          divide_up(items_in(checked_sizes(input, input_size, 3)), sub_group_size(code)));
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: {
      // The room for the answer says how many dimensions it is to have.
      const size_t dimensions =
          value != nullptr ? std::clamp<size_t>(size / sizeof(size_t), 1, 3) : 3;
      const uint64_t count = checked_sizes(input, input_size, 1)[0];
      const Size3 local = kernel->defined ? Size3{} : local_size_for(count, code);
      const std::span shown = std::span(local).first(dimensions);
      const Size3 none{};
      return reply.list(items_in(shown) == volume(local) ? shown
                                                         : std::span(none).first(dimensions));
    }
    case CL_KERNEL_MAX_NUM_SUB_GROUPS: {
      const uint64_t items = kernel->defined ? 1 : code.max_group_items();
      return reply.value<size_t>(divide_up(items, sub_group_size(code)));
    }
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
      return reply.value<size_t>(0);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
      return reply.value<size_t>(code.kernel().required_sub_group_size);
    default:
      refuse_query(name);
  }
}

}  // namespace

void add_sub_group_info_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clGetKernelSubGroupInfo, get_sub_group_info);
  PLAIT_ENTRY(clGetKernelSubGroupInfoKHR, get_sub_group_info);
}

}  // namespace plait::opencl
