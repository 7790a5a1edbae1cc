#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "core/service_thread.hpp"

_cl_context::~_cl_context() {
  plait::core::post_destructor_callbacks(std::move(destructor_callbacks));
}

namespace plait::opencl {
namespace {

void check_property(cl_context_properties name, cl_context_properties value) {
  if (name == CL_CONTEXT_PLATFORM) {
    require(reinterpret_cast<cl_platform_id>(value) == the_platform(), CL_INVALID_PLATFORM,
            "The handle {:#x} is not Plait's platform.", value);
  } else if (name == CL_CONTEXT_INTEROP_USER_SYNC) {
    require(value == CL_TRUE || value == CL_FALSE, CL_INVALID_PROPERTY,
            "CL_CONTEXT_INTEROP_USER_SYNC is {}, but must be CL_TRUE or CL_FALSE.", value);
  } else {
    refuse(CL_INVALID_PROPERTY, "The context property {:#x} is not supported.", name);
  }
}

std::unique_ptr<_cl_context> make_context(const cl_context_properties* properties,
                                          _cl_context::Notify notify, void* user_data) {
  auto context = std::make_unique<_cl_context>();
  context->properties = read_properties(properties, CL_INVALID_PROPERTY, check_property);
  check_optional_callback(notify, user_data);
  context->notify = notify;
  context->notify_data = user_data;
  return context;
}

cl_context create_context(const cl_context_properties* properties, cl_uint count,
                          const cl_device_id* devices, _cl_context::Notify notify,
                          void* user_data) {
  std::unique_ptr<_cl_context> context = make_context(properties, notify, user_data);
  for (cl_device_id device : checked_list(devices, count, "devices")) {
    require_among(device, all_devices(), "platform");
    // The specification has duplicates ignored.
    if (std::ranges::count(context->devices, device) != 0) continue;
    context->devices.push_back(device);
    context->kept_devices.emplace_back(device);
  }
  return context.release();
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                    _cl_context::Notify notify, void* user_data) {
  std::unique_ptr<_cl_context> context = make_context(properties, notify, user_data);
  context->devices = devices_of_type(type);
  return context.release();
}

void get_context_info(cl_context handle, cl_context_info name, size_t size, void* value,
                      size_t* size_out) {
  const _cl_context& context = checked(handle);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return reply.value<cl_uint>(context.references);
    case CL_CONTEXT_NUM_DEVICES:
      return reply.value<cl_uint>(context.devices.size());
    case CL_CONTEXT_DEVICES:
      return reply.list(context.devices);
    case CL_CONTEXT_PROPERTIES:
      return reply.list(context.properties);
    default:
      refuse_query(name);
  }
}

void set_destructor_callback(cl_context context, void(CL_CALLBACK* callback)(cl_context, void*),
                             void* user_data) {
  const std::scoped_lock lock(checked(context).mutex);
  require(callback != nullptr, CL_INVALID_VALUE, "The callback is null.");
  context->destructor_callbacks.emplace_back([=] { callback(context, user_data); });
}

}  // namespace

void add_context_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateContext, create_context);
  PLAIT_ENTRY(clCreateContextFromType, create_context_from_type);
  PLAIT_ENTRY(clRetainContext, retain<_cl_context>);
  PLAIT_ENTRY(clReleaseContext, release<_cl_context>);
  PLAIT_ENTRY(clGetContextInfo, get_context_info);
  PLAIT_ENTRY(clSetContextDestructorCallback, set_destructor_callback);
}

}  // namespace plait::opencl
