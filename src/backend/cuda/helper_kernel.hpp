// The back end's own kernel. It copies, fills, or only writes its beacon. Unlike the driver's
// copies it needs no other engine, and so joins a graph of kernels at no cost.
#pragma once

#include "backend/cuda/kernel_launch.hpp"

namespace plait::backend::cuda {

// Copies have a unit of 1, 4 or 16 bytes, and fills one of 4 or 8.
struct HelperArguments {
  Address to = 0;
  Address from = 0;  // Zero for a fill.
  uint64_t bytes = 0;
  uint64_t unit = 0;
  std::array<std::byte, 128> pattern{};  // Repeated to its end.
};

std::string helper_ptx(const compiler::nvptx::Target& target);
KernelLaunch& add_helper(const LoadedKernel& helper, const HelperArguments& arguments,
                         LaunchList& launches);

}  // namespace plait::backend::cuda
