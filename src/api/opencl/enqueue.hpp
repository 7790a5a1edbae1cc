#pragma once

#include <array>

#include "api/opencl/objects.hpp"

namespace plait::opencl {

// What every clEnqueue* call takes: a queue, a wait list and a place for an event.
class Enqueue {
 public:
  // Checks the queue and the list.
  Enqueue(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
          cl_event* event_out);
  Enqueue(const Enqueue&) = delete;
  Enqueue& operator=(const Enqueue&) = delete;

  core::Queue& queue() const { return *queue_->core; }
  ops::Workspace& workspace() const { return queue_->workspace; }
  _cl_mem& checked_buffer(cl_mem buffer) const { return checked_in(queue_->context.get(), buffer); }

  core::Order order(cl_bool blocking = CL_FALSE) const {
    return {after_, blocking != CL_FALSE, event_out_ != nullptr};
  }
  // Takes what the queue returned for `order`, and gives the caller its event.
  void done(cl_command_type type, std::shared_ptr<core::Event> event) const;

 private:
  cl_command_queue queue_;
  cl_event* event_out_;
  std::array<core::Event*, 8> short_list_;
  std::vector<core::Event*> long_list_;
  std::span<core::Event*> after_;
};

}  // namespace plait::opencl
