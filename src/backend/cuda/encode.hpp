#pragma once

#include "backend/cuda/gpu.hpp"

namespace plait::backend::cuda {

// Hands the driver a dispatch, a fill, or a copy that touches no pageable memory.
void encode(Gpu& gpu, const Scope& cuda, StreamHandle* stream, const Command& command,
            Beacon beacon = {});

}  // namespace plait::backend::cuda
