#include "compiler/nvptx/shipped_ptx.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace plait::compiler::nvptx {
namespace {

constexpr std::string_view merged_feature = "merged";

Digest key_of(const Module& module, size_t kernel, const LaunchFacts& facts, unsigned sm) {
  return module.digest.with(kernel).with(facts.digest()).with("ptx").with(sm);
}

// Inline PTX may need a newer version than the GPU does, and only the driver knows its newest.
void raise_version(std::string& text, unsigned version) {
  constexpr std::string_view directive = "\n.version ";
  const size_t found = text.find(directive);
  if (found == std::string::npos) return;
  const std::string wanted = fmt::format("{}.{}", version / 10, version % 10);
  const size_t start = found + directive.size();
  if (text.compare(start, wanted.size(), wanted) < 0) text.replace(start, wanted.size(), wanted);
}

}  // namespace

std::shared_ptr<const Module> with_shipped_ptx(const Module& module, unsigned sm,
                                               const KernelFilter& is_wanted) {
  auto result = std::make_shared<Module>(module);
  const std::string processor = fmt::format("sm_{}", sm);
  std::erase_if(result->shipped_code,
                [&](const auto& code) { return code.processor == processor; });
  const auto make = [&](const Module& source, size_t kernel, const LaunchFacts& facts) {
    const Ptx ptx = generate_ptx(source, kernel, facts, {.sm = sm});
    const ByteView text = text_bytes(ptx.text);
    return ShippedCode{key_of(source, kernel, facts, sm),
                       processor,
                       std::string(ptx.merges_groups ? merged_feature : ""),
                       {text.begin(), text.end()}};
  };
  ship_code(*result, make, is_wanted);
  return result;
}

Ptx find_or_generate_ptx(const Module& module, size_t kernel, const LaunchFacts& facts,
                         const Target& target) {
  const auto found = std::ranges::find(module.shipped_code,
                                       key_of(module, kernel, facts, target.sm), &ShippedCode::key);
  if (found == module.shipped_code.end()) return generate_ptx(module, kernel, facts, target);
  std::string text(as_text(found->code));
  if (module.has_inline_ptx) raise_version(text, target.ptx);
  return {std::move(text), found->features == merged_feature};
}

}  // namespace plait::compiler::nvptx
