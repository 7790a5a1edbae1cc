#pragma once

#include <optional>
#include <string>

#include "device/module.hpp"

namespace plait {

enum class DeviceKind { Cpu, Gpu };

struct NvidiaInfo {
  uint32_t compute_capability_major = 0;
  uint32_t compute_capability_minor = 0;
  uint32_t registers_per_group = 0;
  uint32_t copy_engines = 0;
  uint32_t pci_domain = 0;
  uint32_t pci_bus = 0;
  uint32_t pci_device = 0;
  bool has_watchdog = false;
  bool is_integrated = false;

  unsigned sm() const { return compute_capability_major * 10 + compute_capability_minor; }
};

struct DeviceInfo {
  std::string backend;  // As PLAIT_DEVICES spells it.
  DeviceKind kind = DeviceKind::Cpu;
  std::string name;
  std::string vendor;
  uint32_t vendor_id = 0;  // PCI.
  std::array<std::byte, 16> uuid{};

  uint32_t compute_units = 1;
  uint32_t clock_megahertz = 0;
  uint32_t simd_lanes = 1;  // Floats in a vector register, or threads in a warp.

  uint64_t max_group_items = 1;
  Size3 max_local_size{1, 1, 1};
  uint64_t max_argument_bytes = 0;

  uint64_t memory_bytes = 0;
  uint64_t max_allocation_bytes = 0;
  uint64_t local_memory_bytes = 0;
  uint64_t cache_bytes = 0;
  uint32_t cache_line_bytes = 0;
  bool shares_host_memory = false;
  bool corrects_memory_errors = false;

  bool takes_only_shaders = false;  // It loads a module's SPIR-V, not its kernel IR.

  uint64_t timestamp_resolution_ns = 1;
  std::optional<NvidiaInfo> nvidia;
};

}  // namespace plait
