#pragma once

#include <memory>

#include "compiler/nvptx/ptx.hpp"
#include "compiler/shipping.hpp"

namespace plait::compiler::nvptx {

// The module with PTX for GPUs of that compute capability too.
std::shared_ptr<const Module> with_shipped_ptx(const Module& module, unsigned sm,
                                               const KernelFilter& is_wanted = nullptr);

// What the module has brought for this very compute capability, or else `generate_ptx`.
Ptx find_or_generate_ptx(const Module& module, size_t kernel, const LaunchFacts& facts,
                         const Target& target);

}  // namespace plait::compiler::nvptx
