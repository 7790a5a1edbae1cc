// Runs several nodes in one kernel.
#pragma once

#include "api/ggml/node.hpp"
#include "api/ggml/slice.hpp"

namespace plait::ggml {

// Plans the node at `first` together with later ones and marks them all, or returns false.
bool fuse(Translation& translation, Slice& slice, size_t first);

// Before a graph has memory: moves products of weights with one input next to each other, so that
// their results get memory of their own and one kernel can make them all.
void gather_products(std::span<abi::Tensor*> nodes);

}  // namespace plait::ggml
