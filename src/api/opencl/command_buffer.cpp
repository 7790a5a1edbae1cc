// Command buffers, and all their commands but launches.
#include "api/opencl/command_buffer.hpp"

#include "api/opencl/enqueue.hpp"
#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"

namespace plait::opencl {
namespace {

using Step = _cl_command_buffer_khr::Step;

cl_command_buffer_khr create(cl_uint queue_count, const cl_command_queue* queues,
                             const cl_properties* properties) {
  require(queue_count == 1 && queues != nullptr, CL_INVALID_VALUE,
          "A command buffer is made for exactly one queue.");
  auto buffer = std::make_unique<_cl_command_buffer_khr>();
  buffer->queue = Ref(&checked(queues[0]));
  buffer->context = buffer->queue->context;
  buffer->properties = read_properties(properties, CL_INVALID_VALUE, [&](auto name, auto value) {
    if (name == CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR) {
      return check_asserts(buffer->asserts = value);
    }
    constexpr cl_bitfield flags =
        CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
    require(name == CL_COMMAND_BUFFER_FLAGS_KHR && (value & ~flags) == 0, CL_INVALID_VALUE,
            "A command buffer has no property {:#x} with the value {:#x}.", name, value);
    buffer->is_mutable = (value & CL_COMMAND_BUFFER_MUTABLE_KHR) != 0;
  });
  return buffer.release();
}

// These two need the lock.
cl_uint state_of(const _cl_command_buffer_khr& buffer) {
  if (!buffer.is_finalized) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  const auto is_ready = [](const auto& it) {
    return it->settings.kernel->core.has_all_arguments();
  };
  return !buffer.graphs.empty() || std::ranges::all_of(buffer.launches, is_ready)
             ? CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR
             : CL_COMMAND_BUFFER_STATE_FINALIZED_KHR;
}

core::Graph& graph_for(_cl_command_buffer_khr& buffer, const std::shared_ptr<core::Queue>& queue) {
  if (!buffer.graphs.contains(queue.get())) {
    core::Graph graph(queue);
    for (const Step& step : buffer.steps) {
      if (step) step(graph);
    }
    buffer.graphs.emplace(queue.get(), std::move(graph));
  }
  return buffer.graphs.at(queue.get());
}

void finalize(cl_command_buffer_khr buffer) {
  const std::scoped_lock lock(checked(buffer).mutex);
  require(!buffer->is_finalized, CL_INVALID_OPERATION, "The command buffer is already finalized.");
  buffer->is_finalized = true;
  if (state_of(*buffer) == CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR) {
    graph_for(*buffer, buffer->queue->core);
  }
}

void enqueue(cl_uint queue_count, cl_command_queue* queues, cl_command_buffer_khr buffer,
             cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const std::scoped_lock lock(checked(buffer).mutex);
  require(state_of(*buffer) == CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR, CL_INVALID_OPERATION,
          "The command buffer is not finalized, or one of its kernels lacks an argument.");
  require(optional_list(queues, queue_count, "queues").size() <= 1, CL_INVALID_VALUE,
          "A command buffer runs on one queue, not on {}.", queue_count);
  cl_command_queue queue = queue_count != 0 ? queues[0] : buffer->queue.get();
  require(checked_in(buffer->context.get(), queue).device.get() == buffer->queue->device.get(),
          CL_INVALID_DEVICE, "The queue is not of the device that the commands were recorded for.");
  const Enqueue call(queue, wait_count, wait_list, event);
  call.done(CL_COMMAND_COMMAND_BUFFER_KHR, graph_for(*buffer, queue->core).run(call.order()));
}

void get_info(cl_command_buffer_khr handle, cl_uint name, size_t size, void* value,
              size_t* size_out) {
  _cl_command_buffer_khr& buffer = checked(handle);
  const std::scoped_lock lock(buffer.mutex);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR:
      return reply.value<cl_uint>(1);
    case CL_COMMAND_BUFFER_QUEUES_KHR:
      return reply.value<cl_command_queue>(buffer.queue.get());
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR:
      return reply.value<cl_uint>(buffer.references);
    case CL_COMMAND_BUFFER_STATE_KHR:
      return reply.value<cl_uint>(state_of(buffer));
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR:
      return reply.list(buffer.properties);
    case CL_COMMAND_BUFFER_CONTEXT_KHR:
      return reply.value<cl_context>(buffer.context.get());
    default:
      refuse_query(name);
  }
}

Step step_for(Transfer transfer, const Device& /*device*/) {
  return [it = std::move(transfer)](core::Graph& graph) { graph.copy(it.from, it.to, it.extent); };
}

Step step_for(const Filling& filling, const Device& device) {
  filling.check_reach(device);
  return [buffer = filling.buffer, range = filling.range,
          pattern = Bytes(filling.pattern.begin(), filling.pattern.end())](core::Graph& graph) {
    graph.fill(buffer, range, pattern);
  };
}

Step step_for(const ImageFilling& filling, const Device& device) {
  return [kernel = filling.kernel, grid = filling.grid_on(device),
          image = filling.kernel.buffer(0)](core::Graph& graph) { graph.launch(kernel, grid); };
}

Step step_for(std::monostate /*barrier*/, const Device& /*device*/) {
  return nullptr;
}

std::monostate barrier(cl_context /*context*/) {
  return {};
}

template <auto Describe, typename = decltype(Describe)>
struct Recorded;

template <auto Describe, typename Work, typename... Args>
struct Recorded<Describe, Work (*)(cl_context, Args...)> {
  static void call(cl_command_buffer_khr buffer, cl_command_queue queue,
                   const cl_properties* properties, Args... args, cl_uint wait_count,
                   const cl_sync_point_khr* wait_list, cl_sync_point_khr* point,
                   cl_mutable_command_khr* handle) {
    const Record record(buffer, queue, wait_count, wait_list, point);
    require((properties == nullptr || *properties == 0) && handle == nullptr, CL_INVALID_VALUE,
            "Only a launch can have properties or be changed later.");
    record.add(step_for(Describe(buffer->context.get(), args...), record.device()));
  }
};

// The clCommand* call for a function of transfer.hpp.
template <auto Describe>
constexpr auto recorded = Recorded<Describe>::call;

}  // namespace

Record::Record(cl_command_buffer_khr buffer, cl_command_queue queue, cl_uint wait_count,
               const cl_sync_point_khr* wait_list, cl_sync_point_khr* point_out)
    : buffer_(checked(buffer)), lock_(buffer_.mutex), point_out_(point_out) {
  require(queue == nullptr, CL_INVALID_COMMAND_QUEUE,
          "A command is recorded for the command buffer's own queue, so its queue must be null.");
  require(!buffer_.is_finalized, CL_INVALID_OPERATION, "The command buffer has been finalized.");
  constexpr cl_int code = CL_INVALID_SYNC_POINT_WAIT_LIST_KHR;
  for (const cl_sync_point_khr point :
       optional_list(wait_list, wait_count, "points to wait for", code)) {
    require(point != 0 && point <= buffer_.steps.size(), code,
            "{} is not a synchronization point of this command buffer.", point);
  }
}

void Record::add(Step step) const {
  buffer_.steps.push_back(std::move(step));
  if (point_out_ != nullptr) *point_out_ = buffer_.steps.size();
}

void check_asserts(cl_bitfield asserts) {
  require(asserts <= CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR, CL_INVALID_VALUE,
          "{:#x} is not a valid set of assertions.", asserts);
}

void add_command_buffer_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clCreateCommandBufferKHR, create);
  PLAIT_EXTENSION(clRetainCommandBufferKHR, retain<_cl_command_buffer_khr>);
  PLAIT_EXTENSION(clReleaseCommandBufferKHR, release<_cl_command_buffer_khr>);
  PLAIT_EXTENSION(clFinalizeCommandBufferKHR, finalize);
  PLAIT_EXTENSION(clEnqueueCommandBufferKHR, enqueue);
  PLAIT_EXTENSION(clGetCommandBufferInfoKHR, get_info);
  PLAIT_EXTENSION(clCommandBarrierWithWaitListKHR, recorded<barrier>);
  PLAIT_EXTENSION(clCommandCopyBufferKHR, recorded<copy_buffer>);
  PLAIT_EXTENSION(clCommandCopyBufferRectKHR, recorded<copy_buffer_rect>);
  PLAIT_EXTENSION(clCommandCopyBufferToImageKHR, recorded<copy_buffer_to_image>);
  PLAIT_EXTENSION(clCommandCopyImageKHR, recorded<copy_image>);
  PLAIT_EXTENSION(clCommandCopyImageToBufferKHR, recorded<copy_image_to_buffer>);
  PLAIT_EXTENSION(clCommandFillBufferKHR, recorded<fill_buffer>);
  PLAIT_EXTENSION(clCommandFillImageKHR, recorded<fill_image>);
  PLAIT_EXTENSION(clCommandSVMMemcpyKHR, recorded<copy_memory>);
  PLAIT_EXTENSION(clCommandSVMMemFillKHR, recorded<fill_memory>);
}

}  // namespace plait::opencl
