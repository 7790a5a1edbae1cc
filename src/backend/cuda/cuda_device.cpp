#include "backend/cuda/cuda_device.hpp"

#include "backend/common/gpu_stream.hpp"
#include "backend/common/host_machine.hpp"
#include "backend/cpu/host_memory.hpp"
#include "backend/cuda/cuda_channel.hpp"
#include "device/memory_gauge.hpp"

namespace plait::backend::cuda {
namespace {

constexpr uint32_t nvidia_vendor_id = 0x10de;
constexpr uint64_t parameter_space_bytes = 4096;
// For the context, code and threads' stacks. One buffer may take all the rest.
constexpr uint64_t driver_reserve_bytes = uint64_t{3} << 29;

class CudaDevice final : public Device, public MemoryGauge {
 public:
  CudaDevice(const Driver& driver, int device, DeviceInfo info, int driver_version)
      : gpu_(driver, device, std::move(info), driver_version) {}

  const DeviceInfo& info() const override { return gpu_.info(); }

  std::unique_ptr<Memory> allocate(uint64_t size, MemoryKind kind) override {
    return gpu_.pool(kind).allocate(size);
  }

  uint64_t free_bytes() override {
    gpu_.pool(MemoryKind::Device).clear();
    const Scope cuda(gpu_.context());
    size_t free = 0;
    size_t total = 0;
    cuda->check(cuda->cuMemGetInfo_v2(&free, &total), "tell how much memory is free");
    return std::min<uint64_t>(free, info().memory_bytes);
  }

  // Kernels would reach it over the bus.
  std::unique_ptr<Memory> adopt(std::span<std::byte> /*host*/) override { return nullptr; }
  // Pinned memory is portable, and has one address for the host and for every GPU.
  std::unique_ptr<Memory> borrow(std::span<std::byte> host) override {
    return cpu::borrow_memory(host);
  }

  std::unique_ptr<Code> load(const Module& module, size_t kernel,
                             const LaunchFacts& facts) override {
    return gpu_.with_room([&] { return std::make_unique<CudaCode>(gpu_, module, kernel, facts); });
  }

  std::unique_ptr<Stream> make_stream() override {
    return std::make_unique<GpuStream>(std::make_unique<CudaChannel>(gpu_));
  }

  std::function<void()> take_preparation() override {
    if (is_prepared_.exchange(true)) return nullptr;
    return [this] { gpu_.helper(); };
  }

  std::unique_ptr<Timestamp> make_timestamp() override {
    return std::make_unique<CudaTimestamp>(gpu_.context());
  }

  std::unique_ptr<Recording> prepare(std::span<const Command> commands) override {
    return gpu_.with_room([&] { return std::make_unique<GpuRecording>(gpu_, commands); });
  }

 private:
  Gpu gpu_;
  std::atomic<bool> is_prepared_ = false;
};

DeviceInfo describe(const Driver& driver, int device) {
  const auto check = [&](Result result) { driver.check(result, "describe a GPU"); };
  const auto get = [&](DeviceAttribute attribute) -> uint32_t {
    int value = 0;
    check(driver.cuDeviceGetAttribute(&value, attribute, device));
    return value;
  };
  std::array<char, 256> name{};
  check(driver.cuDeviceGetName(name.data(), name.size() - 1, device));
  std::array<std::byte, 16> uuid{};
  check(driver.cuDeviceGetUuid_v2(&uuid, device));
  size_t memory = 0;
  check(driver.cuDeviceTotalMem_v2(&memory, device));
  memory = reported_memory(memory);

  using enum DeviceAttribute;
  return {
      .backend = "cuda",
      .kind = DeviceKind::Gpu,
      .name = name.data(),
      .vendor = "NVIDIA Corporation",
      .vendor_id = nvidia_vendor_id,
      .uuid = uuid,
      .compute_units = get(MultiprocessorCount),
      .clock_megahertz = get(ClockRate) / 1000,
      .simd_lanes = get(WarpSize),
      .max_group_items = get(MaxThreadsPerBlock),
      .max_local_size = {get(MaxBlockDimX), get(MaxBlockDimY), get(MaxBlockDimZ)},
      .max_argument_bytes = parameter_space_bytes - sizeof(compiler::nvptx::LaunchRecord),
      .memory_bytes = memory,
      .max_allocation_bytes = memory - std::min<uint64_t>(memory / 8, driver_reserve_bytes),
      .local_memory_bytes = get(MaxSharedMemoryPerBlockOptin),
      .cache_bytes = get(L2CacheSize),
      .cache_line_bytes = 128,
      .corrects_memory_errors = get(EccEnabled) != 0,
      .timestamp_resolution_ns = 1000,
      .nvidia = NvidiaInfo{.compute_capability_major = get(ComputeCapabilityMajor),
                           .compute_capability_minor = get(ComputeCapabilityMinor),
                           .registers_per_group = get(MaxRegistersPerBlock),
                           .copy_engines = get(AsyncEngineCount),
                           .pci_domain = get(PciDomainId),
                           .pci_bus = get(PciBusId),
                           .pci_device = get(PciDeviceId),
                           .has_watchdog = get(KernelExecTimeout) != 0,
                           .is_integrated = get(Integrated) != 0},
  };
}

}  // namespace

std::vector<std::unique_ptr<Device>> find_devices(const Driver& driver) {
  int version = 0;
  int count = 0;
  if (const Result started = driver.cuInit(0); started != Result::NoDevice) {
    driver.check(started, "start");
    driver.check(driver.cuDriverGetVersion(&version), "tell its version");
    driver.check(driver.cuDeviceGetCount(&count), "count the GPUs");
  }

  std::vector<std::unique_ptr<Device>> devices;
  std::string reason = "The NVIDIA driver found no GPU.";
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    driver.check(driver.cuDeviceGet(&device, ordinal), "find a GPU");
    DeviceInfo info = describe(driver, device);
    const std::pair capability{info.nvidia->compute_capability_major,
                               info.nvidia->compute_capability_minor};
    if (capability < std::pair{7U, 5U}) {
      reason = fmt::format("The {} has compute capability {}.{}, but Plait needs 7.5 or later.",
                           info.name, capability.first, capability.second);
    } else {
      devices.push_back(std::make_unique<CudaDevice>(driver, device, std::move(info), version));
    }
  }
  if (devices.empty()) throw Error(ErrorKind::Unsupported, reason);
  return devices;
}

}  // namespace plait::backend::cuda
