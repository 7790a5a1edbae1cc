#include "core/devices.hpp"

#include "base/options.hpp"
#include "core/variants.hpp"

namespace plait::core {

const backend::Discovery& devices() {
  static const backend::Discovery found = [] {
    configured_variant_mode();  // A misspelled option is reported now, not at the first build.
    return backend::discover_devices(options().devices);
  }();
  return found;
}

const backend::Discovery& shader_only_devices() {
  static const backend::Discovery found =
      backend::discover_shader_only_devices(options().devices, devices());
  return found;
}

std::vector<Device*> shader_devices() {
  return backend::order_devices(options().devices, devices(), &shader_only_devices());
}

Device* shader_device(size_t index) {
  std::vector<Device*> ordered = backend::order_devices(options().devices, devices(), nullptr);
  if (index >= ordered.size()) ordered = shader_devices();
  return index < ordered.size() ? ordered[index] : nullptr;
}

}  // namespace plait::core
