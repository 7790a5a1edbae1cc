#include "backend/cpu/cpu_device.hpp"

#include <algorithm>
#include <bit>
#include <fstream>
#include <map>

#include "backend/common/host_machine.hpp"
#include "backend/cpu/cpu_code.hpp"
#include "backend/cpu/cpu_stream.hpp"
#include "device/memory_gauge.hpp"

namespace plait::backend::cpu {
namespace {

constexpr unsigned most_threads = 4096;

uint32_t pci_vendor_id(std::string_view vendor) {
  if (vendor == "GenuineIntel") return 0x8086;
  return vendor == "AuthenticAMD" ? 0x1022 : 0;
}

DeviceInfo describe(const compiler::cpu::Target& target, unsigned threads) {
  const HostMachine& host = HostMachine::get();
  constexpr uint64_t group = compiler::cpu::max_group_items;
  const uint64_t memory = reported_memory(host.memory_bytes);
  const Digest identity = Digest().with(host.processor).with(target.processor);
  return {
      .backend = "cpu",
      .kind = DeviceKind::Cpu,
      .name = host.processor,
      .vendor = host.vendor,
      .vendor_id = pci_vendor_id(host.vendor),
      .uuid = std::bit_cast<std::array<std::byte, 16>>(identity.words),
      .compute_units = threads,
      .clock_megahertz = host.megahertz,
      .simd_lanes = static_cast<uint32_t>(target.vector_bytes() / sizeof(float)),
      .max_group_items = group,
      .max_local_size = {group, group, group},
      .max_argument_bytes = 4096,
      .memory_bytes = memory,
      .max_allocation_bytes = memory / 2,
      .local_memory_bytes = 512 << 10,
      .cache_bytes = host.cache_bytes,
      .cache_line_bytes = cache_line_bytes,
      .shares_host_memory = true,
  };
}

class CpuDevice final : public Device, public MemoryGauge {
 public:
  CpuDevice(const compiler::cpu::Target& target, unsigned threads)
      : scheduler_(threads), target_(target), info_(describe(target, threads)) {}

  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Memory> allocate(uint64_t size, MemoryKind /*kind*/) override {
    return allocator_.allocate(size);
  }

  uint64_t free_bytes() override {
    std::ifstream file("/proc/meminfo");
    for (std::string word; file >> word;) {
      uint64_t kibibytes = 0;
      if (word == "MemAvailable:" && file >> kibibytes)
        return std::min(kibibytes << 10, info_.memory_bytes);
    }
    return info_.memory_bytes;
  }

  std::unique_ptr<Memory> adopt(std::span<std::byte> host) override {
    // This is what malloc gives, and generated code assumes no more of a buffer.
    const bool is_aligned =
        reinterpret_cast<uintptr_t>(host.data()) % LaunchFacts::buffer_alignment == 0;
    return is_aligned ? borrow_memory(host) : nullptr;
  }

  std::unique_ptr<Memory> borrow(std::span<std::byte> host) override { return borrow_memory(host); }

  std::unique_ptr<Code> load(const Module& module, size_t kernel,
                             const LaunchFacts& facts) override {
    return std::make_unique<CpuCode>(module, kernel, facts, target_, scheduler_.threads());
  }

  std::optional<Size3> common_local_size(const Size3& global_size) const override {
    return local_size_for(global_size, scheduler_.threads());
  }

  std::unique_ptr<Stream> make_stream() override { return std::make_unique<CpuStream>(scheduler_); }

  // Streams within the same units share as many threads.
  std::unique_ptr<Stream> make_stream_within(const Units& units) override {
    const std::scoped_lock lock(mutex_);
    return std::make_unique<CpuStream>(parts_.try_emplace(units, units.count).first->second);
  }

  std::unique_ptr<Timestamp> make_timestamp() override { return std::make_unique<CpuTimestamp>(); }

  std::unique_ptr<Recording> prepare(std::span<const Command> commands) override {
    return std::make_unique<CpuRecording>(commands, scheduler_.threads());
  }

 private:
  Scheduler scheduler_;
  std::mutex mutex_;
  std::map<Units, Scheduler> parts_;
  compiler::cpu::Target target_;
  DeviceInfo info_;
  Allocator allocator_;
};

}  // namespace

std::unique_ptr<Device> make_device(const compiler::cpu::Target& target, unsigned threads) {
  if (threads == 0) threads = HostMachine::get().usable_cores;
  compiler::cpu::Target on_all_threads = target;
  on_all_threads.compile_threads = threads = std::min(threads, most_threads);
  return std::make_unique<CpuDevice>(on_all_threads, threads);
}

}  // namespace plait::backend::cpu
