// A stand-in for the CUDA driver. Its streams are threads and its device memory is the host's. It
// runs copies and fills, and only records other kernels.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "backend/cuda/driver.hpp"
#include "compiler/nvptx/ptx.hpp"

namespace plait::test {

struct FakeLaunch {
  Size3 grid;
  Size3 block;
  uint64_t shared_bytes;
  Bytes arguments;
  compiler::nvptx::LaunchRecord record;
};

// The newest of these is the driver's state. It must outlive the devices made from it.
class FakeCuda {
 public:
  using Result = backend::cuda::Result;

  FakeCuda();
  FakeCuda(const FakeCuda&) = delete;
  FakeCuda& operator=(const FakeCuda&) = delete;
  // Fails the test if an object of the driver's has leaked.
  ~FakeCuda();

  static backend::cuda::Driver driver();
  // Of the contexts that the calling thread has pushed.
  static int context_depth();

  int calls(const std::string& function);
  void fail_next(const std::string& function, Result result);
  // Those that have started.
  std::vector<FakeLaunch> launches();

  int gpus = 1;
  int capability_major = 9;
  uint64_t memory_bytes = uint64_t{4} << 30;
  // A kernel starts, and then runs until this is above zero, and takes one off.
  std::atomic<int> kernel_permits = INT32_MAX;
  // Set, it stops all streams for good, as a kernel's fault does.
  std::atomic<Result> fault = Result::Success;

 private:
  friend struct FakeFunctions;

  FakeCuda* previous_;
  std::mutex mutex_;
  std::map<std::string, int> calls_;
  std::map<std::string, Result> failures_;
  std::vector<FakeLaunch> launches_;
  std::map<uint64_t, uint64_t> device_ranges_;
  std::map<uint64_t, uint64_t> pinned_ranges_;
  std::atomic<int> objects_ = 0;
};

}  // namespace plait::test
