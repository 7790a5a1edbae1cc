// What all commands share, and those that only order others.
#include "api/opencl/enqueue.hpp"

#include "api/opencl/entry.hpp"

namespace plait::opencl {
namespace {

void enqueue_marker(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
                    cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  call.done(CL_COMMAND_MARKER, call.queue().marker(call.order()));
}

void enqueue_barrier(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
                     cl_event* event) {
  const Enqueue call(queue, wait_count, wait_list, event);
  call.done(CL_COMMAND_BARRIER, call.queue().barrier(call.order()));
}

void enqueue_old_marker(cl_command_queue queue, cl_event* event) {
  checked(queue);
  require(event != nullptr, CL_INVALID_VALUE, "The place for the marker's event is null.");
  enqueue_marker(queue, 0, nullptr, event);
}

void enqueue_old_barrier(cl_command_queue queue) {
  enqueue_barrier(queue, 0, nullptr, nullptr);
}

void enqueue_wait_for_events(cl_command_queue queue, cl_uint count, const cl_event* events) {
  checked(queue);
  for (cl_event event : checked_list(events, count, "events")) checked(event);
  enqueue_barrier(queue, count, events, nullptr);
}

}  // namespace

Enqueue::Enqueue(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
                 cl_event* event_out)
    : queue_(&checked(queue)), event_out_(event_out) {
  const std::span events =
      optional_list(wait_list, wait_count, "events to wait for", CL_INVALID_EVENT_WAIT_LIST);
  for (cl_event event : events) checked_in(queue->context.get(), event, CL_INVALID_EVENT_WAIT_LIST);
  if (events.size() > short_list_.size()) long_list_.resize(events.size());
  after_ = {long_list_.empty() ? short_list_.data() : long_list_.data(), events.size()};
  std::ranges::transform(events, after_.begin(), [](cl_event event) { return event->core.get(); });
}

void Enqueue::done(cl_command_type type, std::shared_ptr<core::Event> event) const {
  if (event_out_ == nullptr) return;
  auto handle = std::make_unique<_cl_event>();
  handle->context = queue_->context;
  handle->queue = Ref(queue_);
  handle->type = type;
  handle->core = std::move(event);
  *event_out_ = handle.release();
}

void Enqueue::run(cl_command_type type, const Transfer& transfer, cl_bool blocking) const {
  done(type, queue().copy(transfer.from, transfer.to, transfer.extent, order(blocking)));
}

void Enqueue::run(cl_command_type type, const Filling& filling) const {
  filling.check_reach(queue().device());
  done(type, queue().fill(filling.buffer, filling.range, filling.pattern, order()));
}

void Enqueue::run(cl_command_type type, const ImageFilling& filling) const {
  done(type, queue().launch(filling.kernel, filling.grid_on(queue().device()), order()));
}

void add_enqueue_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clEnqueueMarkerWithWaitList, enqueue_marker);
  PLAIT_ENTRY(clEnqueueBarrierWithWaitList, enqueue_barrier);
  PLAIT_ENTRY(clEnqueueMarker, enqueue_old_marker);
  PLAIT_ENTRY(clEnqueueBarrier, enqueue_old_barrier);
  PLAIT_ENTRY(clEnqueueWaitForEvents, enqueue_wait_for_events);
}

}  // namespace plait::opencl
