// Runs a shader's grid of groups as a grid of another shape. A device need only take 65,535 groups
// along each axis, and a group of one invocation leaves most of a GPU's or a CPU's lanes idle.
#pragma once

#include "backend/vulkan/spirv_words.hpp"
#include "device/module.hpp"

namespace plait::backend::vulkan {

// Within every device's limit on a group.
constexpr uint32_t merged_group_items = 128;

struct Regrouping {
  Size3 groups;  // As the shader sees them. There are fewer than 2^31 in all.
  Size3 local_size;
  // Each invocation of a group of `merged_group_items` plays a group of one. Otherwise each group
  // plays one of the same size.
  bool merges = false;

  // What to dispatch: rows of at most 65,535 groups, whose surplus does nothing.
  std::array<uint32_t, 2> grid() const;
};

// Gives the shader a new entry point, which works out the ids that the old one should see.
SpirvWords regroup(SpirvWords shader, const Regrouping& plan);

}  // namespace plait::backend::vulkan
