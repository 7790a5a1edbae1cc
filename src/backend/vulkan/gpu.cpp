#include "backend/vulkan/gpu.hpp"

#include "backend/vulkan/saved_commands.hpp"

namespace plait::backend::vulkan {

std::unique_ptr<NativeCommands> Gpu::record(std::span<const SavedStep> steps) {
  return save_commands(*this, steps);
}

}  // namespace plait::backend::vulkan
