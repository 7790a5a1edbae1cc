#pragma once

#include <functional>

#include "backend/cuda/context.hpp"
#include "compiler/nvptx/ptx.hpp"
#include "device/device.hpp"

namespace plait::backend::cuda {

class Gpu;

// A module with one entry.
struct LoadedKernel {
  // Machine code comes from the disk cache, under `key`, or else from `make_ptx`.
  LoadedKernel(Gpu& gpu, const Digest& key, const std::function<compiler::nvptx::Ptx()>& make_ptx);

  Owned<ModuleHandle> module;
  FunctionHandle* function = nullptr;
  bool merges_groups = false;
  std::vector<Interleaving> rivals;
};

// A word that a kernel writes as it starts, which shows that all before it has completed.
struct Beacon {
  Address address = 0;  // Zero for none.
  uint64_t value = 0;
};

class CudaCode final : public Code {
 public:
  CudaCode(Gpu& gpu, const Module& module, size_t kernel, const LaunchFacts& facts);

  const CodeInfo& info() const override { return info_; }
  Size3 choose_local_size(const Size3& global_size) const override;

  void launch(const Scope& cuda, StreamHandle* stream, const Dispatch& dispatch,
              Beacon beacon) const;

 private:
  const DeviceInfo& device_;
  KernelInfo kernel_;
  LoadedKernel loaded_;
  CodeInfo info_;
  std::optional<Size3> fixed_local_size_;
};

}  // namespace plait::backend::cuda
