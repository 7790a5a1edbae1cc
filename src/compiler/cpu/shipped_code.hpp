// Machine code that travels in a program binary, so that its first launch need not wait for any.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "compiler/cpu/target.hpp"
#include "device/launch_facts.hpp"

namespace plait::compiler::cpu {

using KernelFilter = std::function<bool(const KernelInfo&)>;

// The module with the code of a usual first launch of each kernel, for each target. A kernel with
// images or samplers gets none, since its code depends on them.
std::shared_ptr<const Module> with_shipped_code(const Module& module,
                                                std::span<const Target> targets,
                                                const KernelFilter& is_wanted = nullptr);

// Of the code that `host` can run with the results of its own, that with the widest vectors.
const ShippedCode* find_shipped_code(const Module& module, size_t kernel, const LaunchFacts& facts,
                                     const Target& host);

}  // namespace plait::compiler::cpu
