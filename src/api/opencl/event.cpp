#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"

namespace plait::opencl {
namespace {

using core::EventState;

bool is_user_event(const _cl_event& event) {
  return event.type == CL_COMMAND_USER;
}

cl_int failure_status(const _cl_event& event, const Error& error) {
  return is_user_event(event) ? event.user_status.load() : code_for(error.kind());
}

cl_int execution_status(const _cl_event& event) {
  switch (event.core->state()) {
    case EventState::Held:
      return is_user_event(event) ? CL_SUBMITTED : CL_QUEUED;
    case EventState::Submitted:
      return event.core->is_running() ? CL_RUNNING : CL_SUBMITTED;
    case EventState::Complete:
      return CL_COMPLETE;
    case EventState::Failed:
      break;
  }
  return failure_status(event, event.core->error());
}

cl_event create_user_event(cl_context context) {
  auto event = std::make_unique<_cl_event>();
  event->context = Ref(&checked(context));
  event->core = std::make_shared<core::Event>();
  return event.release();
}

void set_user_event_status(cl_event event, cl_int status) {
  require(is_user_event(checked(event)), CL_INVALID_EVENT, "The event is not a user event.");
  require(status <= CL_COMPLETE, CL_INVALID_VALUE,
          "A user event's status can be set to CL_COMPLETE or a negative code, but not to {}.",
          status);
  cl_int before = CL_SUBMITTED;
  const bool is_first = event->user_status.compare_exchange_strong(before, status);
  require(is_first, CL_INVALID_OPERATION, "The event's status has already been set, to {}.",
          before);
  // A thread that waits for the event may release it as soon as it is settled.
  const std::shared_ptr<core::Event> settled = event->core;
  if (status == CL_COMPLETE) return settled->settle();
  settled->settle(Error(ErrorKind::DependencyFailed,
                        fmt::format("A user event was given the status {}.", status)));
}

void wait_for_events(cl_uint count, const cl_event* list) {
  const std::span events = checked_list(list, count, "events");
  cl_context context = checked(events.front()).context.get();
  for (cl_event event : events) checked_in(context, event);
  std::optional<Failure> failure;
  for (cl_event event : events) {
    try {
      std::shared_ptr(event->core)->wait();  // A callback may release the event meanwhile.
    } catch (const Error& error) {
      if (!failure) failure.emplace(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, error.what());
    }
  }
  if (failure) throw Failure(*failure);
}

// A device tells of a command only when it has completed.
EventState state_for_callback(const _cl_event& event, cl_int status) {
  if (status != CL_SUBMITTED) return EventState::Complete;
  return is_user_event(event) ? EventState::Held : EventState::Submitted;
}

void set_event_callback(cl_event handle, cl_int status,
                        void(CL_CALLBACK* callback)(cl_event, cl_int, void*), void* user_data) {
  checked(handle);
  require(callback != nullptr, CL_INVALID_VALUE, "The callback is null.");
  require(status == CL_SUBMITTED || status == CL_RUNNING || status == CL_COMPLETE, CL_INVALID_VALUE,
          "A callback can wait for CL_SUBMITTED, CL_RUNNING or CL_COMPLETE, but not for {}.",
          status);
  const Ref event(handle);  // The callback may release the user's reference before this returns.
  event->core->on(state_for_callback(*handle, status), [=](const Error* error) {
    callback(event.get(), error != nullptr ? failure_status(*event.get(), *error) : status,
             user_data);
  });
}

void get_event_info(cl_event handle, cl_event_info name, size_t size, void* value,
                    size_t* size_out) {
  const _cl_event& event = checked(handle);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return reply.value<cl_command_queue>(event.queue.get());
    case CL_EVENT_CONTEXT:
      return reply.value<cl_context>(event.context.get());
    case CL_EVENT_COMMAND_TYPE:
      return reply.value<cl_command_type>(event.type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return reply.value<cl_int>(execution_status(event));
    case CL_EVENT_REFERENCE_COUNT:
      return reply.value<cl_uint>(event.references);
    default:
      refuse_query(name);
  }
}

void get_profiling_info(cl_event handle, cl_profiling_info name, size_t size, void* value,
                        size_t* size_out) {
  const _cl_event& event = checked(handle);
  require(!is_user_event(event) && event.queue->core->options().profiles,
          CL_PROFILING_INFO_NOT_AVAILABLE,
          "The event is not from a queue with CL_QUEUE_PROFILING_ENABLE.");
  require(event.core->state() == EventState::Complete, CL_PROFILING_INFO_NOT_AVAILABLE,
          "The event's command has not completed.");
  const core::EventTimes times = event.core->times();
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
      return reply.value<cl_ulong>(times.queued);
    case CL_PROFILING_COMMAND_SUBMIT:
      return reply.value<cl_ulong>(times.submitted);
    case CL_PROFILING_COMMAND_START:
      return reply.value<cl_ulong>(times.started);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
      return reply.value<cl_ulong>(times.ended);
    default:
      refuse_query(name);
  }
}

}  // namespace

void add_event_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateUserEvent, create_user_event);
  PLAIT_ENTRY(clSetUserEventStatus, set_user_event_status);
  PLAIT_ENTRY(clWaitForEvents, wait_for_events);
  PLAIT_ENTRY(clSetEventCallback, set_event_callback);
  PLAIT_ENTRY(clRetainEvent, retain<_cl_event>);
  PLAIT_ENTRY(clReleaseEvent, release<_cl_event>);
  PLAIT_ENTRY(clGetEventInfo, get_event_info);
  PLAIT_ENTRY(clGetEventProfilingInfo, get_profiling_info);
}

}  // namespace plait::opencl
