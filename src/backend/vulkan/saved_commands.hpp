// The two kinds of native commands: prepared lists, and those that a program records itself.
#pragma once

#include "backend/vulkan/gpu.hpp"

namespace plait::backend::vulkan {

std::unique_ptr<NativeCommands> save_commands(Gpu& gpu, std::span<const SavedStep> steps);
std::unique_ptr<RawCommands> begin_raw_commands(Gpu& gpu, uint32_t family);

// What to submit to a queue of `family`. Throws InvalidArgument for raw commands that are
// unfinished or of another family.
VkCommandBuffer command_buffer_for(const NativeCommands& commands, uint32_t family);

}  // namespace plait::backend::vulkan
