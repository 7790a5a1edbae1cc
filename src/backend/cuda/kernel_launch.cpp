#include "backend/cuda/kernel_launch.hpp"

#include "backend/cuda/cuda_code.hpp"

namespace plait::backend::cuda {

using compiler::nvptx::LaunchRecord;

LaunchRecord& KernelLaunch::record() {
  return *reinterpret_cast<LaunchRecord*>(&parameters[parameters.size() - sizeof(LaunchRecord)]);
}

uint64_t KernelLaunch::shape() const {
  const unsigned threads = block[0] * block[1] * block[2];
  return hash_on(hash_on(hash_on(0, kernel_id), threads), shared_bytes);
}

void KernelLaunch::start(const Scope& cuda, StreamHandle* stream) const {
  void* parameter = const_cast<std::byte*>(parameters.data());
  const Result result =
      cuda->cuLaunchKernel(kernel->function, grid[0], grid[1], grid[2], block[0], block[1],
                           block[2], shared_bytes, stream, &parameter, nullptr);
  if (result == Result::Success) return;
  cuda->raise(
      result,
      fmt::format("launch kernel '{}' in groups of {} with {} bytes of dynamic local memory",
                  kernel->name, block[0] * block[1] * block[2], shared_bytes));
}

KernelLaunch& LaunchList::grow() {
  if (size_ == launches_.size()) launches_.emplace_back();
  return launches_[size_++];
}

KernelLaunch& LaunchList::add(const LoadedKernel& kernel, const Size3& grid, const Size3& block,
                              uint32_t argument_bytes, const LaunchRecord& record) {
  KernelLaunch& launch = grow();
  launch.kernel = &kernel;
  launch.kernel_id = kernel.id;
  std::ranges::copy(grid, launch.grid.begin());
  std::ranges::copy(block, launch.block.begin());
  launch.shared_bytes = 0;
  launch.parameters.assign(argument_bytes + sizeof record, {});
  launch.record() = record;
  return launch;
}

void LaunchList::take_all(LaunchList& other) {
  for (KernelLaunch& launch : other.all()) std::swap(grow(), launch);
  other.clear();
}

}  // namespace plait::backend::cuda
