#include "backend/cuda/recording.hpp"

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

CudaRecording::CudaRecording(Gpu& gpu, std::span<const Command> commands) {
  std::vector<SavedStep> run;
  for (const Command& command : commands) {
    plan_steps(gpu.context(), command, [&](const Step& step) {
      if (step.route == Route::Device) {
        run.emplace_back(step);
        return;
      }
      add_run(gpu, std::exchange(run, {}));
      steps_.emplace_back(step);
    });
  }
  add_run(gpu, std::move(run));
}

void CudaRecording::add_run(Gpu& gpu, std::vector<SavedStep> run) {
  if (run.empty()) return;
  if (run.size() == 1) {
    steps_.push_back(std::move(run.front()));
    return;
  }
  const bool may_write_host =
      std::ranges::any_of(run, [](const SavedStep& saved) { return saved.step().may_write_host; });
  steps_.emplace_back(Step{.route = Route::Graph,
                           .graph = &graphs_.emplace_back(gpu, run),
                           .may_write_host = may_write_host});
}

}  // namespace plait::backend::cuda
