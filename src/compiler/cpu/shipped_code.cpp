#include "compiler/cpu/shipped_code.hpp"

#include "compiler/cpu/native_kernel.hpp"

namespace plait::compiler::cpu {

std::shared_ptr<const Module> with_shipped_code(const Module& module,
                                                std::span<const Target> targets,
                                                const KernelFilter& is_wanted) {
  auto result = std::make_shared<Module>(module);
  result->shipped_code.clear();
  for (const Target& target : targets) {
    const auto make = [&](const Module& source, size_t kernel, const LaunchFacts& facts) {
      return ShippedCode{code_key(source, kernel, facts), target.processor, target.features,
                         generate_code(source, kernel, facts, target)};
    };
    ship_code(*result, make, is_wanted);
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
    if (code.key != key) continue;
    if (code.processor == host.processor && code.features == host.features) return &code;
    if (!host.can_run(target)) continue;
    const VectorUnit unit = target.vector_unit();
    // The variants that follow must round as this code does.
    if (unit.has_fma != host.vector_unit().has_fma || unit.register_bytes <= widest) continue;
    best = &code;
    widest = unit.register_bytes;
  }
  return best;
}

}  // namespace plait::compiler::cpu
