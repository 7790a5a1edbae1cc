// The blocks of IQ1, IQ2 and IQ3 hold indices into tables, which Plait does not carry. Operations
// take such a type once its table has been learnt from a program that can decode it.
#pragma once

#include <functional>

#include "ops/tensor.hpp"

namespace plait::ops {

inline bool needs_codebook(Type type) {
  return type >= Type::IQ2_XXS;
}

// Writes the `block_size` values of one block.
using BlockDecoder = std::function<void(const uint8_t* block, float* values)>;

// Holds for the whole process. Later calls for the same type do nothing.
void learn_codebook(Type type, const BlockDecoder& decode);
// The entries as kernels/blocks_rare.hpp reads them, or none if they have not been learnt.
std::span<const uint32_t> codebook_of(Type type);

}  // namespace plait::ops
