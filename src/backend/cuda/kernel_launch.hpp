#pragma once

#include "backend/cuda/context.hpp"
#include "compiler/nvptx/ptx.hpp"

namespace plait::backend::cuda {

struct LoadedKernel;

// One launch as the driver takes it.
struct KernelLaunch {
  const LoadedKernel* kernel = nullptr;
  uint64_t kernel_id = 0;  // It may be compared after the kernel has gone.
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  Bytes parameters;  // They end in a LaunchRecord.

  compiler::nvptx::LaunchRecord& record();
  // The same for launches that the driver accepts or refuses alike.
  uint64_t shape() const;
  void start(const Scope& cuda, StreamHandle* stream) const;

  bool operator==(const KernelLaunch&) const = default;
};

// Keeps the memory of the launches that it has had.
class LaunchList {
 public:
  // The caller writes the arguments at the start of the parameters.
  KernelLaunch& add(const LoadedKernel& kernel, const Size3& grid, const Size3& block,
                    uint32_t argument_bytes, const compiler::nvptx::LaunchRecord& record);
  void take_all(LaunchList& other);
  void clear() { size_ = 0; }
  std::span<KernelLaunch> all() { return std::span(launches_).first(size_); }

 private:
  KernelLaunch& grow();

  std::vector<KernelLaunch> launches_;
  size_t size_ = 0;
};

// Folds a value into the hash of a sequence.
constexpr uint64_t hash_on(uint64_t hash, uint64_t value) {
  const uint64_t mixed = (hash + value + 1) * 0x9e3779b97f4a7c15;
  return mixed ^ mixed >> 29;
}

}  // namespace plait::backend::cuda
