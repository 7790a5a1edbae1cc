#pragma once

#include "backend/common/accelerator.hpp"
#include "backend/cuda/cuda_code.hpp"
#include "backend/cuda/cuda_memory.hpp"
#include "backend/cuda/cuda_timestamp.hpp"
#include "compiler/nvptx/ptx.hpp"

namespace plait::backend::cuda {

// What all the objects of one device share.
class Gpu final : public Accelerator {
 public:
  Gpu(const Driver& driver, int device, DeviceInfo info, int driver_version);

  const DeviceInfo& info() const { return info_; }
  int driver_version() const { return driver_version_; }
  compiler::nvptx::Target target() const;

  Context& context() { return context_; }
  MemoryPool& pool(MemoryKind kind) { return kind == MemoryKind::Host ? pinned_ : device_memory_; }
  AnchorSource& anchors() { return anchors_; }

  // The driver's own objects need device memory too, which the pool may be holding.
  template <std::invocable Make>
  std::invoke_result_t<Make> with_room(Make make) try {
    return make();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::OutOfDeviceMemory) throw;
    pool(MemoryKind::Device).clear();
    return make();
  }

  const LoadedKernel& helper();  // See helper_kernel.hpp.

  std::unique_ptr<Memory> allocate_staging(uint64_t size) override {
    return pinned_.allocate(size);
  }
  bool is_pinned(const Place& place, const Size3& extent) override;
  bool can_record(const Step& step) const override;
  std::unique_ptr<NativeCommands> record(std::span<const SavedStep> steps) override;

 private:
  DeviceInfo info_;
  int driver_version_;
  Context context_;
  MemoryPool device_memory_;
  MemoryPool pinned_;
  AnchorSource anchors_;
  std::mutex mutex_;
  std::optional<LoadedKernel> helper_;
};

}  // namespace plait::backend::cuda
