// Dispatches, fills and copies that touch no pageable memory, in the driver's terms.
#pragma once

#include "backend/cuda/gpu.hpp"

namespace plait::backend::cuda {

bool runs_as_kernels(const Command& command);
// For a command that does. It takes at least one.
void encode_kernels(Gpu& gpu, const Command& command, LaunchList& launches);
// For any other.
void start_transfer(const Scope& cuda, StreamHandle* stream, const Command& command);

}  // namespace plait::backend::cuda
