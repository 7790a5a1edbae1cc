#pragma once

#include <memory>
#include <span>

#include "compiler/cpu/target.hpp"
#include "compiler/shipping.hpp"

namespace plait::compiler::cpu {

// The module with machine code for each target, and no other.
std::shared_ptr<const Module> with_shipped_code(const Module& module,
                                                std::span<const Target> targets,
                                                const KernelFilter& is_wanted = nullptr);

// Of the code that `host` can run with the results of its own, that with the widest vectors.
const ShippedCode* find_shipped_code(const Module& module, size_t kernel, const LaunchFacts& facts,
                                     const Target& host);

}  // namespace plait::compiler::cpu
