#include "api/opencl/capabilities.hpp"
#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"

namespace plait::opencl {
namespace {

void check_flags(cl_command_queue_properties flags) {
  constexpr cl_command_queue_properties on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
  constexpr cl_command_queue_properties needed_on_device =
      CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  const bool is_on_device = (flags & on_device) != 0;
  require((flags & ~(supported_queue_flags | on_device)) == 0 &&
              (!is_on_device || (flags & needed_on_device) == needed_on_device),
          CL_INVALID_VALUE, "{:#x} is not a valid set of queue properties.", flags);
  require(!is_on_device, CL_INVALID_QUEUE_PROPERTIES, "Queues on the device are not supported.");
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties flags) {
  require_among(device, checked(context).devices, "context");
  check_flags(flags);
  auto queue = std::make_unique<_cl_command_queue>();
  queue->context = Ref(context);
  queue->device = Ref(device);
  queue->flags = flags;
  queue->core = core::Queue::create(
      device->core,
      {.profiles = (flags & CL_QUEUE_PROFILING_ENABLE) != 0,
       .out_of_order = (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0,
       .units = device->parent.get() != nullptr ? std::optional(device->units) : std::nullopt});
  const std::scoped_lock lock(context->mutex);
  std::erase_if(context->queues, [](const auto& other) { return other.expired(); });
  context->queues.push_back(queue->core);
  return queue.release();
}

cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                              const cl_queue_properties* properties) {
  checked(context);
  cl_command_queue_properties flags = 0;
  bool has_size = false;
  std::vector copy = read_properties(
      properties, CL_INVALID_VALUE, [&](cl_queue_properties name, cl_queue_properties value) {
        require(name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_SIZE, CL_INVALID_VALUE,
                "The queue property {:#x} is not supported.", name);
        if (name == CL_QUEUE_PROPERTIES) flags = value;
        has_size |= name == CL_QUEUE_SIZE;
      });
  require(!has_size || (flags & CL_QUEUE_ON_DEVICE) != 0, CL_INVALID_VALUE,
          "Only a queue on the device can be given a size.");
  cl_command_queue queue = create_queue(context, device, flags);
  queue->properties = std::move(copy);
  return queue;
}

void get_queue_info(cl_command_queue handle, cl_command_queue_info name, size_t size, void* value,
                    size_t* size_out) {
  const _cl_command_queue& queue = checked(handle);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_QUEUE_CONTEXT:
      return reply.value<cl_context>(queue.context.get());
    case CL_QUEUE_DEVICE:
      return reply.value<cl_device_id>(queue.device.get());
    case CL_QUEUE_REFERENCE_COUNT:
      return reply.value<cl_uint>(queue.references);
    case CL_QUEUE_PROPERTIES:
      return reply.value<cl_command_queue_properties>(queue.flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
      return reply.list(queue.properties);
    case CL_QUEUE_DEVICE_DEFAULT:
      return reply.value<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE:
      refuse(CL_INVALID_COMMAND_QUEUE, "Only a queue on the device has a size.");
    default:
      refuse_query(name);
  }
}

void flush(cl_command_queue queue) {
  checked(queue).core->flush();
}

void release_queue(cl_command_queue queue) {
  flush(queue);
  release<_cl_command_queue>(queue);
}

void finish(cl_command_queue queue) {
  checked(queue).core->finish();
}

}  // namespace

void add_queue_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateCommandQueue, create_queue);
  PLAIT_ENTRY(clCreateCommandQueueWithProperties, create_queue_with_properties);
  PLAIT_ENTRY(clRetainCommandQueue, retain<_cl_command_queue>);
  PLAIT_ENTRY(clReleaseCommandQueue, release_queue);
  PLAIT_ENTRY(clGetCommandQueueInfo, get_queue_info);
  PLAIT_ENTRY(clFlush, flush);
  PLAIT_ENTRY(clFinish, finish);
}

void add_queue_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clCreateCommandQueueWithPropertiesKHR, create_queue_with_properties);
}

}  // namespace plait::opencl
