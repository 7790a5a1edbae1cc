#pragma once

#include "backend/cuda/gpu.hpp"

namespace plait::backend::cuda {

// Kernels that run one after another, for the cost of one launch.
class Graph final : public NativeCommands {
 public:
  // This and `update` decide which of the launches let the next start early.
  Graph(Gpu& gpu, std::span<KernelLaunch> launches);

  bool has_kernels_of(std::span<const KernelLaunch> launches) const;
  // For launches of the same kernels, since changing a node's kernel is slower than launching it.
  void update(const Scope& cuda, std::span<KernelLaunch> launches);
  void launch(const Scope& cuda, StreamHandle* stream) const;

 private:
  void let_small_kernels_overlap(std::span<KernelLaunch> launches) const;

  const uint64_t most_small_blocks_;
  std::vector<KernelLaunch> launches_;
  std::vector<NodeHandle*> nodes_;
  Owned<GraphHandle> graph_;
  Owned<GraphExecHandle> executable_;
  mutable std::mutex mutex_;  // The driver's graphs are for one thread at a time.
};

}  // namespace plait::backend::cuda
