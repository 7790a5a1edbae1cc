#pragma once

#include "backend/cuda/gpu.hpp"

namespace plait::backend::cuda {

class Graph final : public NativeCommands {
 public:
  // All steps must have the route Device.
  Graph(Gpu& gpu, std::span<const SavedStep> steps);

  void launch(const Scope& cuda, StreamHandle* stream) const;

 private:
  Owned<GraphExecHandle> executable_;
  mutable std::mutex mutex_;  // The driver's graphs are for one thread at a time.
};

}  // namespace plait::backend::cuda
