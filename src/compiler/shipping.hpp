// Code that travels in a program binary, so that its first launch need not wait for any.
#pragma once

#include <functional>

#include "device/launch_facts.hpp"

namespace plait::compiler {

using KernelFilter = std::function<bool(const KernelInfo&)>;
using CodeMaker = std::function<ShippedCode(const Module&, size_t kernel, const LaunchFacts&)>;

// Adds the code of a usual first launch of each kernel. A kernel with images or samplers gets none,
// since its code depends on them.
void ship_code(Module& module, const CodeMaker& make, const KernelFilter& is_wanted);

}  // namespace plait::compiler
