#include "backend/cuda/gpu.hpp"

#include "backend/common/host_machine.hpp"
#include "backend/cuda/encode.hpp"
#include "backend/cuda/graph.hpp"
#include "backend/cuda/helper_kernel.hpp"

namespace plait::backend::cuda {
namespace {

// The newest PTX that a driver reads, times ten. Inline assembly may need it.
unsigned newest_ptx(int driver_version) {
  const int major = driver_version / 1000;
  const int minor = driver_version % 1000 / 10;
  if (major >= 13) return 90;
  if (major < 12) return 0;
  return 80 + (minor <= 5 ? minor : minor - 1);  // CUDA 12.6 brought no new version.
}

}  // namespace

Gpu::Gpu(const Driver& driver, int device, DeviceInfo info, int driver_version)
    : info_(std::move(info)),
      driver_version_(driver_version),
      context_(driver, device),
      device_memory_(context_, MemoryKind::Device,
                     std::min(info_.memory_bytes / 16, uint64_t{4} << 30)),
      pinned_(context_, MemoryKind::Host,
              std::min(HostMachine::get().memory_bytes / 32, uint64_t{1} << 30)) {}

compiler::nvptx::Target Gpu::target() const {
  return {.sm = info_.nvidia->sm(), .ptx = newest_ptx(driver_version_)};
}

const LoadedKernel& Gpu::helper() {
  const std::scoped_lock lock(mutex_);
  if (!helper_) {
    helper_.emplace(*this, "helper", Digest().with("helper"),
                    [&] { return compiler::nvptx::Ptx{helper_ptx(target())}; });
  }
  return *helper_;
}

// A plain pointer may still lie in pinned memory: programs map a buffer to get some.
bool Gpu::is_pinned(const Place& place, const Size3& extent) {
  const Scope cuda(context_);
  const Address first = address_of(place);
  const Address end =
      first + extent[0] + (extent[1] - 1) * place.row_pitch + (extent[2] - 1) * place.slice_pitch;
  Address start = 0;
  size_t size = 0;
  std::array attributes{PointerAttribute::RangeStartAddr, PointerAttribute::RangeSize};
  std::array<void*, 2> values{&start, &size};
  cuda->cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), first);
  return start != 0 && first >= start && end <= start + size;
}

bool Gpu::can_record(const Step& step) const {
  return step.route == Route::Device && runs_as_kernels(step.command);
}

std::unique_ptr<NativeCommands> Gpu::record(std::span<const SavedStep> steps) {
  // A stream makes graphs of short runs by itself, and then adds its report to them.
  constexpr size_t fewest_steps = 8;
  if (steps.size() < fewest_steps) return nullptr;
  LaunchList launches;
  for (const SavedStep& saved : steps) encode_kernels(*this, saved.step().command, launches);
  return std::make_unique<Graph>(*this, launches.all());
}

}  // namespace plait::backend::cuda
