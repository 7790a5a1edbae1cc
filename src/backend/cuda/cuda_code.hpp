#pragma once

#include <functional>

#include "backend/cuda/kernel_launch.hpp"
#include "device/device.hpp"

namespace plait::backend::cuda {

class Gpu;

// A module with one entry.
struct LoadedKernel {
  // Machine code comes from the disk cache, under `key`, or else from `make_ptx`.
  LoadedKernel(Gpu& gpu, std::string name, const Digest& key,
               const std::function<compiler::nvptx::Ptx()>& make_ptx);

  std::string name;
  uint64_t id;  // Unlike a handle, it is never used again.
  Owned<ModuleHandle> module;
  FunctionHandle* function = nullptr;
  bool merges_groups = false;
  std::vector<Interleaving> rivals;
};

class CudaCode final : public Code {
 public:
  CudaCode(Gpu& gpu, const Module& module, size_t kernel, const LaunchFacts& facts);

  const CodeInfo& info() const override { return info_; }
  Size3 choose_local_size(const Size3& global_size) const override;

  void encode(const Dispatch& dispatch, LaunchList& launches) const;

 private:
  const DeviceInfo& device_;
  KernelInfo kernel_;
  LoadedKernel loaded_;
  CodeInfo info_;
  std::optional<Size3> fixed_local_size_;
};

}  // namespace plait::backend::cuda
