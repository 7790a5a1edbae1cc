#pragma once

#include <string_view>

#include "core/variants.hpp"

namespace plait::core {

// An executable module on one device. Its kernels are compiled as they are needed, and the code is
// shared by all Kernel objects that are made from it.
class Program {
 public:
  // Throws BuildFailed, with a log, if the device cannot run the module.
  Program(Device& device, const std::shared_ptr<const Module>& module,
          VariantMode mode = configured_variant_mode());

  // Null if there is no such kernel.
  std::shared_ptr<Variants> find_kernel(std::string_view name) const;

 private:
  std::vector<std::shared_ptr<Variants>> kernels_;
};

}  // namespace plait::core
