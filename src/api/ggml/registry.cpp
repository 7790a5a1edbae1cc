// The library's entry points: that of any ggml plug-in, and those of ggml-plait.h.
#include <deque>

#include "api/ggml/backend.hpp"
#include "api/ggml/boundary.hpp"
#include "api/ggml/device.hpp"
#include "core/devices.hpp"

namespace plait::ggml {
namespace {

class Registry {
 public:
  Registry() : handle_{host().api_version, table(), this} {
    for (const auto& device : core::devices().devices)
      devices_.emplace_back(*device, devices_.size(), handle_);
  }

  // Null, with a warning, if Plait cannot serve this ggml.
  static abi::Registry* get() {
    static auto* const handle =
        or_else<abi::Registry*>(nullptr, [] { return &(new Registry)->handle_; });
    return handle;
  }

 private:
  static Registry& of(abi::Registry* handle) { return *static_cast<Registry*>(handle->context); }

  static abi::RegistryTable table() {
    return {
        .get_name = [](abi::Registry*) { return "Plait"; },
        .get_device_count = [](abi::Registry* it) { return of(it).devices_.size(); },
        .get_device =
            [](abi::Registry* it, size_t index) {
              return index < of(it).devices_.size() ? of(it).devices_[index].handle() : nullptr;
            },
    };
  }

  abi::Registry handle_;
  std::deque<Device> devices_;
};

}  // namespace

extern "C" {

abi::Registry* ggml_backend_init() {
  return Registry::get();
}

abi::Registry* ggml_backend_plait_reg() {
  return Registry::get();
}

abi::Backend* ggml_backend_plait_init(size_t index) {
  abi::Registry* registry = Registry::get();
  abi::Device* device = registry != nullptr ? registry->table.get_device(registry, index) : nullptr;
  return device != nullptr ? device->table.init_backend(device, nullptr) : nullptr;
}

bool ggml_backend_is_plait(abi::Backend* backend) {
  return Backend::is_ours(backend);
}

uint64_t ggml_backend_plait_graph_count() {
  return Backend::graphs_computed();
}

}  // extern "C"

}  // namespace plait::ggml
