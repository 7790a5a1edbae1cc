#include "backend/backends.hpp"
#include "base/disk_cache.hpp"
#include "base/options.hpp"
#include "cli/commands.hpp"

namespace plait::cli {
namespace {

std::string size_text(uint64_t bytes) {
  constexpr double kibibyte = 1024;
  double amount = static_cast<double>(bytes) / kibibyte;
  for (const char* unit : {"KiB", "MiB"}) {
    if (amount < kibibyte) return fmt::format("{:.4g} {}", amount, unit);
    amount /= kibibyte;
  }
  return fmt::format("{:.4g} GiB", amount);
}

void print_device(const DeviceInfo& device) {
  fmt::print("\n{}: {}\n", device.backend, device.name);
  const auto line = [](std::string_view label, const auto& value) {
    fmt::print("  {:<20}{}\n", label, value);
  };
  line("vendor", device.vendor);
  if (const auto& nvidia = device.nvidia) {
    line("compute capability",
         fmt::format("{}.{}", nvidia->compute_capability_major, nvidia->compute_capability_minor));
  }
  if (device.takes_only_shaders) {
    line("runs", "shaders only");
  } else {
    line(device.kind == DeviceKind::Cpu ? "threads" : "multiprocessors", device.compute_units);
  }
  line("lanes", device.simd_lanes);
  line("memory", size_text(device.memory_bytes));
  line("local memory", size_text(device.local_memory_bytes));
  line("largest work-group", device.max_group_items);
}

}  // namespace

void print_info() {
  const backend::Discovery found = backend::discover_devices(options().devices);
  const backend::Discovery for_shaders =
      backend::discover_shader_only_devices(options().devices, found);
  const std::filesystem::path& cache = DiskCache::shared().folder();
  fmt::print("Plait {}\ncache: {}\n", PLAIT_VERSION, cache.empty() ? "none" : cache.string());
  for (const Device* device : backend::order_devices(options().devices, found, &for_shaders)) {
    print_device(device->info());
  }
  for (const backend::Discovery* discovery : {&found, &for_shaders}) {
    for (const auto& absence : discovery->absences) {
      fmt::print("\n{}: no device. {}\n", absence.backend, absence.reason);
    }
  }
}

void print_options() {
  fmt::print("| Variable | Default | Meaning |\n|---|---|---|\n");
  for (const OptionHelp& option : option_help()) {
    fmt::print("| `{}` | {} | {} |\n", option.name,
               option.fallback.empty() ? "unset" : option.fallback, option.help);
  }
}

}  // namespace plait::cli
