#include "backend/backends.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/ranges.h>

#include "backend/cpu/cpu_device.hpp"
#include "backend/cuda/cuda_device.hpp"
#include "backend/vulkan/vulkan_device.hpp"
#include "base/options.hpp"

namespace plait::backend {
namespace {

using Devices = std::vector<std::unique_ptr<Device>>;

struct Backend {
  std::string_view name;
  Devices (*find_devices)();  // Throws the reason if there are none.
  bool takes_only_shaders = false;
};

Devices find_cuda() {
  return cuda::find_devices(cuda::open_driver());
}

Devices find_cpu() {
  Devices devices;
  const unsigned threads = std::min<uint64_t>(options().cpu_threads, UINT32_MAX);
  devices.push_back(cpu::make_device(compiler::cpu::Target::host(), threads));
  return devices;
}

// In the default order.
constexpr std::array known_backends{Backend{"cuda", find_cuda},
                                    Backend{"vulkan", vulkan::find_devices, true},
                                    Backend{"cpu", find_cpu}};

const Backend& backend_named(std::string_view name) {
  const auto* found = std::ranges::find(known_backends, name, &Backend::name);
  if (found != known_backends.end()) return *found;
  std::array<std::string_view, known_backends.size()> names;
  std::ranges::transform(known_backends, names.begin(), &Backend::name);
  fail(ErrorKind::InvalidArgument, "PLAIT_DEVICES names '{}', but the back ends are {}.", name,
       fmt::join(names, ", "));
}

std::vector<Backend> named_backends(std::string selection) {
  std::ranges::replace(selection, ',', ' ');
  std::istringstream names(selection);
  std::vector<Backend> selected;
  for (std::string name; names >> name;) {
    if (std::ranges::count(selected, name, &Backend::name) == 0) {
      selected.push_back(backend_named(name));
    }
  }
  return selected;
}

std::vector<Backend> select_backends(std::string_view selection) {
  std::vector<Backend> selected = named_backends(std::string(selection));
  if (selected.empty()) selected.assign(known_backends.begin(), known_backends.end());
  return selected;
}

Discovery discover(std::string_view selection, bool shader_only) {
  Discovery discovery;
  for (const Backend& backend : select_backends(selection)) {
    if (backend.takes_only_shaders != shader_only) continue;
    try {
      std::ranges::move(backend.find_devices(), std::back_inserter(discovery.devices));
    } catch (const Error& error) {
      discovery.absences.push_back({std::string(backend.name), error.what()});
    }
  }
  return discovery;
}

// A machine may have several drivers for one GPU.
Devices new_gpus(Devices candidates, const Devices& known) {
  Devices kept;
  for (std::unique_ptr<Device>& candidate : candidates) {
    const DeviceInfo& info = candidate->info();
    const auto is_same = [&](const auto& other) { return other->info().uuid == info.uuid; };
    if (info.kind == DeviceKind::Gpu && std::ranges::none_of(known, is_same) &&
        std::ranges::none_of(kept, is_same)) {
      kept.push_back(std::move(candidate));
    }
  }
  return kept;
}

}  // namespace

Discovery discover_devices(std::string_view selection) {
  return discover(selection, false);
}

Discovery discover_shader_only_devices(std::string_view selection, const Discovery& others) {
  Discovery discovery = discover(selection, true);
  if (!named_backends(std::string(selection)).empty() || discovery.devices.empty()) {
    return discovery;
  }
  discovery.devices = new_gpus(std::move(discovery.devices), others.devices);
  if (discovery.devices.empty()) {
    discovery.absences.push_back(
        {"vulkan", "Other back ends serve its hardware; PLAIT_DEVICES=vulkan selects it anyway."});
  }
  return discovery;
}

std::vector<Device*> order_devices(std::string_view selection, const Discovery& others,
                                   const Discovery* shader_only) {
  std::vector<Device*> ordered;
  for (const Backend& backend : select_backends(selection)) {
    const Discovery* found = backend.takes_only_shaders ? shader_only : &others;
    if (found == nullptr) break;
    for (const std::unique_ptr<Device>& device : found->devices) {
      if (device->info().backend == backend.name) ordered.push_back(device.get());
    }
  }
  return ordered;
}

}  // namespace plait::backend
