#include "backend/cuda/graph.hpp"

#include "backend/cuda/encode.hpp"

namespace plait::backend::cuda {
namespace {

Owned<GraphHandle> capture(Gpu& gpu, const Scope& cuda, std::span<const SavedStep> steps) {
  const Owned<StreamHandle> stream = create_stream(cuda);
  // Relaxed, so that other threads may go on allocating and loading.
  cuda->check(cuda->cuStreamBeginCapture_v2(stream.get(), capture_mode_relaxed), "record a graph");
  std::exception_ptr failure;
  try {
    for (const SavedStep& saved : steps) encode(gpu, cuda, stream.get(), saved.step().command);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  GraphHandle* handle = nullptr;
  const Result result = cuda->cuStreamEndCapture(stream.get(), &handle);
  Owned<GraphHandle> graph = own<&Driver::cuGraphDestroy>(cuda, handle);
  if (failure) std::rethrow_exception(failure);
  cuda->check(result, "record a graph");
  return graph;
}

}  // namespace

Graph::Graph(Gpu& gpu, std::span<const SavedStep> steps) {
  const Scope cuda(gpu.context());
  GraphExecHandle* handle = nullptr;
  cuda->check(cuda->cuGraphInstantiateWithFlags(&handle, capture(gpu, cuda, steps).get(), 0),
              "prepare a graph");
  executable_ = own<&Driver::cuGraphExecDestroy>(cuda, handle);
}

void Graph::launch(const Scope& cuda, StreamHandle* stream) const {
  const std::scoped_lock lock(mutex_);
  cuda->check(cuda->cuGraphLaunch(executable_.get(), stream), "launch a graph");
}

}  // namespace plait::backend::cuda
