#pragma once

#include <array>

#include "api/opencl/transfer.hpp"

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
  cl_context context() const { return queue_->context.get(); }

  core::Order order(cl_bool blocking = CL_FALSE) const {
    return {after_, blocking != CL_FALSE, event_out_ != nullptr};
  }
  // Takes what the queue returned for `order`, and gives the caller its event.
  void done(cl_command_type type, std::shared_ptr<core::Event> event) const;

  void run(cl_command_type type, const Transfer& transfer, cl_bool blocking = CL_FALSE) const;
  void run(cl_command_type type, const Filling& filling) const;
  void run(cl_command_type type, const ImageFilling& filling) const;

 private:
  cl_command_queue queue_;
  cl_event* event_out_;
  std::array<core::Event*, 8> short_list_;
  std::vector<core::Event*> long_list_;
  std::span<core::Event*> after_;
};

// Refuses a launch that the kernel or the device cannot make. Gives nothing where there is no grid
// to run: for no work-items, and for a defined built-in kernel.
std::optional<Grid> checked_grid(const _cl_kernel& kernel, const Device& device, cl_uint dimensions,
                                 const size_t* offset, const size_t* global, const size_t* local);

template <auto Describe, cl_command_type Type, typename = decltype(Describe)>
struct Enqueued;

template <auto Describe, cl_command_type Type, typename Work, typename... Args>
struct Enqueued<Describe, Type, Work (*)(cl_context, Args...)> {
  static void call(cl_command_queue queue, Args... args, cl_uint wait_count,
                   const cl_event* wait_list, cl_event* event) {
    const Enqueue enqueue(queue, wait_count, wait_list, event);
    enqueue.run(Type, Describe(enqueue.context(), args...));
  }
};

// The clEnqueue* call for a function of transfer.hpp.
template <auto Describe, cl_command_type Type>
constexpr auto enqueued = Enqueued<Describe, Type>::call;

}  // namespace plait::opencl
