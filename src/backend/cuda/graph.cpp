#include "backend/cuda/graph.hpp"

namespace plait::backend::cuda {
namespace {

Result with_node(KernelLaunch& launch, const auto& use) {
  void* parameter = launch.parameters.data();
  const KernelNode node{launch.kernel->function, launch.grid, launch.block, launch.shared_bytes,
                        &parameter};
  return use(&node);
}

}  // namespace

Graph::Graph(Gpu& gpu, std::span<KernelLaunch> launches)
    : most_small_blocks_(gpu.info().compute_units / 2) {
  let_small_kernels_overlap(launches);
  launches_.assign(launches.begin(), launches.end());
  const Scope cuda(gpu.context());
  const auto check = [&](Result result) { cuda->check(result, "prepare a graph"); };
  GraphHandle* graph = nullptr;
  check(cuda->cuGraphCreate(&graph, 0));
  graph_ = own<&Driver::cuGraphDestroy>(cuda, graph);

  const bool starts_early =
      gpu.target().starts_early() && cuda->cuGraphAddDependencies_v2 != nullptr;
  for (KernelLaunch& launch : launches_) {
    NodeHandle* const before = nodes_.empty() ? nullptr : nodes_.back();
    const size_t plain_edges = before != nullptr && !starts_early ? 1 : 0;
    NodeHandle*& node = nodes_.emplace_back();
    check(with_node(launch, [&](const KernelNode* kernel) {
      return cuda->cuGraphAddKernelNode_v2(&node, graph, &before, plain_edges, kernel);
    }));
    if (before == nullptr || !starts_early) continue;
    const ProgrammaticEdge edge;
    check(cuda->cuGraphAddDependencies_v2(graph, &before, &node, &edge, 1));
  }
  GraphExecHandle* executable = nullptr;
  check(cuda->cuGraphInstantiateWithFlags(&executable, graph, 0));
  executable_ = own<&Driver::cuGraphExecDestroy>(cuda, executable);
}

// Blocks that are placed while others still run could be spread unevenly, unless there is room.
void Graph::let_small_kernels_overlap(std::span<KernelLaunch> launches) const {
  const auto is_small = [&](const KernelLaunch& launch) {
    return volume({launch.grid[0], launch.grid[1], launch.grid[2]}) <= most_small_blocks_;
  };
  for (size_t next = 1; next < launches.size(); ++next) {
    KernelLaunch& launch = launches[next - 1];
    launch.record().lets_next_start = is_small(launch) && is_small(launches[next]);
  }
}

bool Graph::has_kernels_of(std::span<const KernelLaunch> launches) const {
  return std::ranges::equal(launches, launches_, {}, &KernelLaunch::kernel_id,
                            &KernelLaunch::kernel_id);
}

void Graph::update(const Scope& cuda, std::span<KernelLaunch> launches) {
  let_small_kernels_overlap(launches);
  for (size_t index = 0; index < launches.size(); ++index) {
    if (launches[index] == launches_[index]) continue;
    const auto set = [&](const KernelNode* kernel) {
      return cuda->cuGraphExecKernelNodeSetParams_v2(executable_.get(), nodes_[index], kernel);
    };
    cuda->check(with_node(launches[index], set), "change a graph");
    launches_[index] = launches[index];
  }
}

void Graph::launch(const Scope& cuda, StreamHandle* stream) const {
  const std::scoped_lock lock(mutex_);
  cuda->check(cuda->cuGraphLaunch(executable_.get(), stream), "launch a graph");
}

}  // namespace plait::backend::cuda
