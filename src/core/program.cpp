#include "core/program.hpp"

#include <algorithm>

#include "core/program_variables.hpp"

namespace plait::core {

Program::Program(Device& device, const std::shared_ptr<const Module>& module, VariantMode mode) {
  if (module->has_inline_ptx && !device.info().nvidia) {
    fail(ErrorKind::BuildFailed,
         "error: The program has inline PTX, which runs only on NVIDIA GPUs and not on {}.\n",
         device.info().name);
  }
  const std::shared_ptr<Buffer> variables = make_program_variables(device, *module);
  for (size_t index = 0; index < module->kernels.size(); ++index) {
    kernels_.push_back(std::make_shared<Variants>(device, module, index, mode, variables));
  }
}

std::shared_ptr<Variants> Program::find_kernel(std::string_view name) const {
  const auto found = std::ranges::find_if(
      kernels_, [&](const auto& variants) { return variants->kernel().name == name; });
  return found != kernels_.end() ? *found : nullptr;
}

}  // namespace plait::core
