#include "compiler/shipping.hpp"

#include <algorithm>

#include "compiler/build.hpp"

namespace plait::compiler {

void ship_code(Module& module, const CodeMaker& make, const KernelFilter& is_wanted) {
  const auto add = [&](const Module& source, const KernelFilter& filter) {
    for (size_t kernel = 0; kernel < source.kernels.size(); ++kernel) {
      if (std::ranges::any_of(source.kernels[kernel].parameters, &Parameter::is_fixed)) continue;
      if (filter && !filter(source.kernels[kernel])) continue;
      module.shipped_code.push_back(make(source, kernel, {.small = true}));
    }
  };
  add(module, is_wanted);
  if (const auto initializer = build_initializer(module)) add(*initializer, nullptr);
}

}  // namespace plait::compiler
