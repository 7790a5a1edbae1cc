#pragma once

#include <optional>

#include "ops/plan.hpp"

namespace plait::ops {

// Rotary position embedding: turns pairs of each head's elements, each by its own frequency times
// the token's position. The result may share memory with the input if both lie alike.
struct Rotation {
  enum class Pairing { Neighbours, Halves };
  struct Pair {
    float frequency = 1;
    int coordinate = 0;  // Which row of `positions` it follows.
  };

  Tensor input;      // [batches, tokens, heads, twice the pairs]
  Tensor result;     // The same shape.
  Tensor positions;  // [coordinates, tokens]
  Pairing pairing = Pairing::Neighbours;
  std::vector<Pair> pairs;
  std::optional<Tensor> divisors;  // [pairs], for the frequencies.
  float magnitude = 1;
  // [tokens]: where each goes in a result that has any number of them, such as a cache. A token
  // whose place is out of range is left out.
  std::optional<Tensor> places;
};

void rotate(Plan& plan, const Rotation& rotation);

}  // namespace plait::ops
