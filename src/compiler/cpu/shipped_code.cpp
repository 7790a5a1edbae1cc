#include "compiler/cpu/shipped_code.hpp"

#include <algorithm>

#include "compiler/build.hpp"
#include "compiler/cpu/native_kernel.hpp"

namespace plait::compiler::cpu {
namespace {

void add_code(const Module& module, const Target& target, const KernelFilter& is_wanted,
              std::vector<ShippedCode>& all) {
  const LaunchFacts facts{.small = true};
  for (size_t kernel = 0; kernel < module.kernels.size(); ++kernel) {
    if (std::ranges::any_of(module.kernels[kernel].parameters, &Parameter::is_fixed)) continue;
    if (is_wanted && !is_wanted(module.kernels[kernel])) continue;
    all.push_back({code_key(module, kernel, facts), target.processor, target.features,
                   generate_code(module, kernel, facts, target)});
  }
}

}  // namespace

std::shared_ptr<const Module> with_shipped_code(const Module& module,
                                                std::span<const Target> targets,
                                                const KernelFilter& is_wanted) {
  auto result = std::make_shared<Module>(module);
  result->shipped_code.clear();
  const std::shared_ptr<const Module> initializer = build_initializer(module);
  for (const Target& target : targets) {
    add_code(module, target, is_wanted, result->shipped_code);
    if (initializer) add_code(*initializer, target, nullptr, result->shipped_code);
  }
  return result;
}

const ShippedCode* find_shipped_code(const Module& module, size_t kernel, const LaunchFacts& facts,
                                     const Target& host) {
  if (module.shipped_code.empty() || host.lanes != 0) return nullptr;
  const Digest key = code_key(module, kernel, facts);
  const ShippedCode* best = nullptr;
  unsigned widest = 0;
  for (const ShippedCode& code : module.shipped_code) {
    const Target target{.processor = code.processor, .features = code.features};
    if (code.key != key || !host.can_run(target)) continue;
    const VectorUnit unit = target.vector_unit();
    // The variants that follow must round as this code does.
    if (unit.has_fma != host.vector_unit().has_fma || unit.register_bytes <= widest) continue;
    best = &code;
    widest = unit.register_bytes;
  }
  return best;
}

}  // namespace plait::compiler::cpu
