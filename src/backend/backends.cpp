#include "backend/backends.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/ranges.h>

#include "backend/cpu/cpu_device.hpp"
#include "backend/cuda/cuda_device.hpp"
#include "base/options.hpp"

namespace plait::backend {
namespace {

using Devices = std::vector<std::unique_ptr<Device>>;

struct Backend {
  std::string_view name;
  Devices (*find_devices)();  // Throws the reason if there are none.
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
constexpr std::array known_backends{Backend{"cuda", find_cuda}, Backend{"cpu", find_cpu}};

const Backend& backend_named(std::string_view name) {
  const auto* found = std::ranges::find(known_backends, name, &Backend::name);
  if (found != known_backends.end()) return *found;
  std::array<std::string_view, known_backends.size()> names;
  std::ranges::transform(known_backends, names.begin(), &Backend::name);
  fail(ErrorKind::InvalidArgument, "PLAIT_DEVICES names '{}', but the back ends are {}.", name,
       fmt::join(names, ", "));
}

std::vector<Backend> select_backends(std::string selection) {
  std::ranges::replace(selection, ',', ' ');
  std::istringstream names(selection);
  std::vector<Backend> selected;
  for (std::string name; names >> name;) {
    if (std::ranges::count(selected, name, &Backend::name) == 0) {
      selected.push_back(backend_named(name));
    }
  }
  if (selected.empty()) selected.assign(known_backends.begin(), known_backends.end());
  return selected;
}

}  // namespace

Discovery discover_devices(std::string_view selection) {
  Discovery discovery;
  for (const Backend& backend : select_backends(std::string(selection))) {
    try {
      std::ranges::move(backend.find_devices(), std::back_inserter(discovery.devices));
    } catch (const Error& error) {
      discovery.absences.push_back({std::string(backend.name), error.what()});
    }
  }
  return discovery;
}

}  // namespace plait::backend
