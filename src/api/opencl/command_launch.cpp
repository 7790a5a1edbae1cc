// Launches in command buffers, and cl_khr_command_buffer_mutable_dispatch, which changes them.
#include "api/opencl/capabilities.hpp"
#include "api/opencl/command_buffer.hpp"
#include "api/opencl/enqueue.hpp"
#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "api/opencl/kernel_argument.hpp"

namespace plait::opencl {
namespace {

using Launch = _cl_mutable_command_khr;
using Settings = Launch::Settings;

Settings with_kernel(const _cl_kernel& kernel, const Settings& sizes = {}) {
  return {std::make_unique<_cl_kernel>(kernel.program.get(), kernel.core), sizes.offset,
          sizes.global_size, sizes.local_size, sizes.grid};
}

// Takes the sizes that are not null, and checks the launch as far as its arguments are known.
void resize(Settings& settings, const Launch& launch, const size_t* offset, const size_t* global,
            const size_t* local) {
  const size_t count = std::min<size_t>(launch.dimensions, settings.offset.size());
  if (offset != nullptr) std::copy_n(offset, count, settings.offset.begin());
  if (global != nullptr) std::copy_n(global, count, settings.global_size.begin());
  if (local != nullptr) std::copy_n(local, count, settings.local_size.emplace().begin());
  const Device& device = launch.owner->queue->core->device();
  settings.grid = checked_grid(*settings.kernel, device, launch.dimensions, settings.offset.data(),
                               settings.global_size.data(),
                               settings.local_size ? settings.local_size->data() : nullptr);
  if (settings.kernel->core.has_all_arguments()) require_arguments(settings.kernel->core, device);
}

void record_launch(cl_command_buffer_khr buffer, cl_command_queue queue,
                   const cl_properties* properties, cl_kernel kernel, cl_uint dimensions,
                   const size_t* offset, const size_t* global, const size_t* local,
                   cl_uint wait_count, const cl_sync_point_khr* wait_list, cl_sync_point_khr* point,
                   cl_mutable_command_khr* handle) {
  const Record record(buffer, queue, wait_count, wait_list, point);
  require(!checked_in(buffer->context.get(), kernel).defined, CL_INVALID_OPERATION,
          "A defined built-in kernel cannot be recorded.");
  auto launch = std::make_unique<Launch>();
  launch->owner = buffer;
  launch->original = Ref(kernel);
  launch->dimensions = dimensions;
  launch->updatable = updatable_launch_fields;
  cl_bitfield asserts = 0;
  launch->properties = read_properties(properties, CL_INVALID_VALUE, [&](auto name, auto value) {
    if (name == CL_MUTABLE_DISPATCH_ASSERTS_KHR) return check_asserts(asserts = value);
    require(
        name == CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR && (value & ~updatable_launch_fields) == 0,
        CL_INVALID_VALUE, "A launch has no property {:#x} with the value {:#x}.", name, value);
    launch->updatable = value;
  });
  require((asserts | buffer->asserts) == 0 || local != nullptr, CL_INVALID_VALUE,
          "A promise of no additional groups needs a local size.");
  launch->settings = with_kernel(*kernel);
  resize(launch->settings, *launch, offset, global, local);
  if (!buffer->is_mutable || (launch->updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR) == 0) {
    require_arguments(kernel->core, record.device());
  }
  Launch& kept = *buffer->launches.emplace_back(std::move(launch));
  record.add([&settings = kept.settings](core::Graph& graph) {
    if (settings.grid) graph.launch(settings.kernel->core, *settings.grid);
  });
  if (handle != nullptr) *handle = &kept;
}

void apply(const DispatchConfig& config, Settings& settings) {
  const Launch& launch = *config.command;
  require(config.work_dim == 0 || config.work_dim == launch.dimensions, CL_INVALID_OPERATION,
          "The launch has {} dimensions, which cannot become {}.", launch.dimensions,
          config.work_dim);
  const cl_bitfield changed =
      (config.global_work_offset != nullptr ? CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR : 0) |
      (config.global_work_size != nullptr ? CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR : 0) |
      (config.local_work_size != nullptr ? CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR : 0) |
      ((config.num_args | config.num_svm_args) != 0 ? CL_MUTABLE_DISPATCH_ARGUMENTS_KHR : 0) |
      (config.num_exec_infos != 0 ? CL_MUTABLE_DISPATCH_EXEC_INFO_KHR : 0);
  require((changed & ~launch.updatable) == 0, CL_INVALID_OPERATION,
          "The launch's fields {:#x} were not recorded as updatable.", changed & ~launch.updatable);
  cl_kernel kernel = settings.kernel.get();
  for (const auto& it : optional_list(config.arg_list, config.num_args, "arguments")) {
    set_argument(kernel, it.arg_index, it.arg_size, it.arg_value);
  }
  for (const auto& it : optional_list(config.arg_svm_list, config.num_svm_args, "pointers")) {
    set_pointer_argument(kernel, it.arg_index, it.arg_value);
  }
  for (const auto& it : optional_list(config.exec_info_list, config.num_exec_infos, "facts")) {
    set_execution_info(kernel, it.param_name, it.param_value_size, it.param_value);
  }
  resize(settings, launch, config.global_work_offset, config.global_work_size,
         config.local_work_size);
}

// Either all updates are made or none.
void update(cl_command_buffer_khr buffer, cl_uint count, const cl_uint* types,
            const void** configs) {
  const std::scoped_lock lock(checked(buffer).mutex);
  require(buffer->is_finalized && buffer->is_mutable, CL_INVALID_OPERATION,
          "The command buffer is not finalized, or was not made mutable.");
  optional_list(types, count, "types of update");
  optional_list(configs, count, "updates");
  std::map<Launch*, Settings> updated;
  for (cl_uint i = 0; i < count; ++i) {
    require(types[i] == DispatchConfig::type && configs[i] != nullptr, CL_INVALID_VALUE,
            "Update {} is null or of an unknown type.", i);
    const auto& config = *static_cast<const DispatchConfig*>(configs[i]);
    Launch& launch = checked(config.command);
    require(launch.owner == buffer, CL_INVALID_MUTABLE_COMMAND_KHR,
            "Update {} is for a launch of another command buffer.", i);
    if (!updated.contains(&launch)) {
      updated[&launch] = with_kernel(*launch.settings.kernel, launch.settings);
    }
    apply(config, updated[&launch]);
  }
  for (auto& [launch, settings] : updated) launch->settings = std::move(settings);
  if (count != 0) buffer->graphs.clear();
}

void get_launch_info(cl_mutable_command_khr handle, cl_uint name, size_t size, void* value,
                     size_t* size_out) {
  const Launch& launch = checked(handle);
  const std::scoped_lock lock(launch.owner->mutex);
  const Reply reply(size, value, size_out);
  const auto sizes = [&](const Size3& all) { reply.list(std::span(all).first(launch.dimensions)); };
  switch (name) {
    case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR:
      return reply.value<cl_command_queue>(launch.owner->queue.get());
    case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR:
      return reply.value<cl_command_buffer_khr>(launch.owner);
    case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR:
      return reply.value<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL);
    case CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR:
      return reply.list(launch.properties);
    case CL_MUTABLE_DISPATCH_KERNEL_KHR:
      return reply.value<cl_kernel>(launch.original.get());
    case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR:
      return reply.value<cl_uint>(launch.dimensions);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR:
      return sizes(launch.settings.offset);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR:
      return sizes(launch.settings.global_size);
    case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR:
      return sizes(launch.settings.local_size.value_or(Size3{}));
    default:
      refuse_query(name);
  }
}

}  // namespace

void add_command_launch_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clCommandNDRangeKernelKHR, record_launch);
  PLAIT_EXTENSION(clUpdateMutableCommandsKHR, update);
  PLAIT_EXTENSION(clGetMutableCommandInfoKHR, get_launch_info);
}

}  // namespace plait::opencl
