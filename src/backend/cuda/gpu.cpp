#include "backend/cuda/gpu.hpp"

#include "backend/common/host_machine.hpp"
#include "backend/cuda/graph.hpp"

namespace plait::backend::cuda {
namespace {

// The stride is a multiple of the pattern, so each thread writes one word of it over and over.
constexpr std::string_view fill_ptx = R"(
.version 7.0
.target sm_75
.address_size 64

.visible .entry plait_kernel(.param .u64 start, .param .u64 words, .param .u64 mask,
                             .param .align 8 .b8 pattern[128]) {
  .reg .b32 %block, %blocks, %width, %thread;
  .reg .b64 %base, %count, %index, %stride, %place, %word;
  .reg .pred %done;

  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %index, %thread;
  mad.wide.u32 %index, %block, %width, %index;
  mul.wide.u32 %stride, %blocks, %width;

  ld.param.u64 %word, [mask];
  and.b64 %word, %word, %index;
  mov.u64 %place, pattern;
  mad.lo.u64 %place, %word, 8, %place;
  ld.param.u64 %word, [%place];

  ld.param.u64 %base, [start];
  ld.param.u64 %count, [words];
next:
  setp.ge.u64 %done, %index, %count;
  @%done ret;
  mad.lo.u64 %place, %index, 8, %base;
  st.global.u64 [%place], %word;
  add.u64 %index, %index, %stride;
  bra next;
}
)";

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
  return {
      .sm = info_.nvidia->compute_capability_major * 10 + info_.nvidia->compute_capability_minor,
      .ptx = newest_ptx(driver_version_)};
}

FunctionHandle* Gpu::fill_kernel() {
  const std::scoped_lock lock(mutex_);
  if (!fill_kernel_) {
    fill_kernel_.emplace(*this, Digest().with(fill_ptx),
                         [] { return compiler::nvptx::Ptx{std::string(fill_ptx)}; });
  }
  return fill_kernel_->function;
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

std::unique_ptr<NativeCommands> Gpu::record(std::span<const SavedStep> steps) {
  return steps.size() > 1 ? std::make_unique<Graph>(*this, steps) : nullptr;
}

}  // namespace plait::backend::cuda
