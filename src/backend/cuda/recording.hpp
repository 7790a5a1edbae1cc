#pragma once

#include <list>

#include "backend/cuda/gpu.hpp"
#include "backend/cuda/step.hpp"

namespace plait::backend::cuda {

class Graph {
 public:
  // All steps must have the route Device.
  Graph(Gpu& gpu, std::span<const SavedStep> steps);

  void launch(const Scope& cuda, StreamHandle* stream) const;

 private:
  Owned<GraphExecHandle> executable_;
  mutable std::mutex mutex_;  // The driver's graphs are for one thread at a time.
};

// Each run of steps that need nothing of the host becomes one CUDA graph.
class CudaRecording final : public Recording {
 public:
  CudaRecording(Gpu& gpu, std::span<const Command> commands);

  std::span<const SavedStep> steps() const { return steps_; }

 private:
  void add_run(Gpu& gpu, std::vector<SavedStep> run);

  std::list<Graph> graphs_;
  std::vector<SavedStep> steps_;
};

}  // namespace plait::backend::cuda
