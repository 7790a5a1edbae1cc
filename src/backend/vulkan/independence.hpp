#pragma once

#include "backend/vulkan/spirv_words.hpp"

namespace plait::backend::vulkan {

// Whether no invocation can tell that others share its group, and none waits for another.
bool can_merge_groups(const SpirvWords& shader);

}  // namespace plait::backend::vulkan
