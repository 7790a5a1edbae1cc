#pragma once

#include <set>

#include "api/ggml/buffer_types.hpp"
#include "core/queue.hpp"
#include "ops/target.hpp"

namespace plait::ggml {

class Backend;

// One of Plait's devices as ggml sees it. It is never destroyed.
class Device {
 public:
  Device(plait::Device& hardware, size_t index, abi::Registry& registry);

  static Device& of(abi::Device* handle) { return *static_cast<Device*>(handle->context); }

  abi::Device* handle() { return &handle_; }
  plait::Device& hardware() const { return hardware_; }
  const std::string& name() const { return name_; }
  // For transfers that belong to no back end.
  core::Queue& queue();
  bool has_pinned(const void* address) { return host_buffer_type_.has_pinned(address); }

  // Warns, once for each operation, of a node that it declines.
  bool supports(const abi::Tensor& node);

  void add(Backend& backend);
  void remove(Backend& backend);
  void finish_all_work();
  void forget_plans_on(const core::Buffer& buffer);

 private:
  static abi::DeviceTable table();
  abi::DeviceProperties properties() const;

  plait::Device& hardware_;
  const std::string name_;
  std::string bus_address_;
  abi::Device handle_;
  BufferType buffer_type_;
  BufferType host_buffer_type_;

  std::once_flag has_queue_;
  std::shared_ptr<core::Queue> queue_;

  std::mutex verdicts_mutex_;
  std::map<Digest, bool> verdicts_;
  std::set<std::string_view> declined_;

  std::mutex backends_mutex_;
  std::vector<Backend*> backends_;
};

}  // namespace plait::ggml
