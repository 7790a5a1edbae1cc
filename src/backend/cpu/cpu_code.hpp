#pragma once

#include "backend/cpu/pace.hpp"
#include "compiler/cpu/native_kernel.hpp"
#include "device/device.hpp"

namespace plait::backend::cpu {

// For a launch that leaves the local size to us.
Size3 local_size_for(const Size3& global_size, unsigned threads);

class CpuCode final : public Code {
 public:
  CpuCode(const Module& module, size_t kernel, const LaunchFacts& facts,
          const compiler::cpu::Target& target, unsigned threads);

  const CodeInfo& info() const override { return info_; }
  Size3 choose_local_size(const Size3& global_size) const override;

  const compiler::cpu::NativeKernel& kernel() const { return kernel_; }
  Pace& pace() const { return pace_; }
  uint32_t slot_offset(uint32_t parameter) const { return slot_offsets_[parameter]; }
  // A rough bound on the instructions that a launch runs. UINT64_MAX if there is none.
  uint64_t cost(const Grid& grid) const;

 private:
  compiler::cpu::NativeKernel kernel_;
  CodeInfo info_;
  std::vector<uint32_t> slot_offsets_;
  std::optional<Size3> fixed_local_size_;
  unsigned threads_;
  mutable Pace pace_{threads_};
};

}  // namespace plait::backend::cpu
