#pragma once

#include "api/ggml/plan_cache.hpp"

namespace plait::ggml {

class Device;

// What ggml calls a back end: a stream of work on one device.
class Backend {
 public:
  explicit Backend(Device& device);
  Backend(const Backend&) = delete;
  ~Backend();

  static bool is_ours(const abi::Backend* handle);
  // Of all back ends of the process.
  static uint64_t graphs_computed();

  abi::Backend* handle() { return &handle_; }
  core::Queue& queue() { return *queue_; }
  PlanCache& plans() { return plans_; }

 private:
  static Backend& of(abi::Backend* handle) { return *static_cast<Backend*>(handle->context); }
  static abi::BackendTable table();
  abi::Status compute(abi::Graph* graph) noexcept;
  core::Region region_of(const abi::Tensor& tensor, size_t offset, size_t size) const;
  core::Order order_of_copy(const void* host_memory) const;
  void wait_for(core::Event& event);

  Device& device_;
  abi::Backend handle_;
  const std::shared_ptr<core::Queue> queue_;
  ops::Workspace workspace_;
  PlanCache plans_;
};

class Event {
 public:
  explicit Event(abi::Device* device) : handle_{device, this} {}

  static Event& of(abi::Event* handle) { return *static_cast<Event*>(handle->context); }
  abi::Event* handle() { return &handle_; }

  std::shared_ptr<core::Event> mark;  // Null until it is recorded.

 private:
  abi::Event handle_;
};

}  // namespace plait::ggml
