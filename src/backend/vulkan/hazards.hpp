#pragma once

#include <vector>

#include "device/commands.hpp"

namespace plait::backend::vulkan {

// What the commands since the last barrier use. Those that do not conflict may run side by side.
class Hazards {
 public:
  struct Use {
    const Memory* memory = nullptr;  // Null stands for any memory.
    bool writes = false;
  };

  // Adds a command, and returns whether a barrier must come before it.
  bool add(std::span<const Use> uses);

 private:
  std::vector<Use> since_barrier_;
};

}  // namespace plait::backend::vulkan
