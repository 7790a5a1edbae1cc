#pragma once

#include "api/ggml/node.hpp"

namespace plait::ggml {

// The compiled plan of a graph. Throws for a node that the device declines or does not hold.
Translation plan_graph(Device& device, std::span<abi::Tensor* const> nodes);

}  // namespace plait::ggml
