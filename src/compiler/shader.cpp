#include "compiler/shader.hpp"

#include "compiler/build_cache.hpp"
#include "compiler/frontend/spirv/mixed_dot_products.hpp"
#include "compiler/frontend/spirv/translate.hpp"
#include "compiler/passes/bitcode.hpp"
#include "compiler/passes/lower_printf.hpp"

namespace plait::compiler {
namespace {

Digest digest_of(std::span<const uint32_t> spirv, std::span<const Specialization> constants,
                 ShaderUse use) {
  Digest digest = Digest().with("shader").with(std::as_bytes(spirv)).with(static_cast<int>(use));
  for (const Specialization& constant : constants) {
    digest = digest.with(constant.id).with(constant.value);
  }
  return digest;
}

void read_shader(Module& module, ShaderUse use) {
  const spirv::Binary binary(module.spirv);
  if (use == ShaderUse::Compile) spirv::check_capabilities(binary);
  const spirv::Usage usage = spirv::find_usage(binary);
  Context context;
  spirv::Declarations declarations(context, binary, module.specializations);
  spirv::Interface interface = spirv::reflect(declarations, usage);
  if (use == ShaderUse::Compile) {
    spirv::add_hidden_parameters(interface.kernel, usage);
    const std::unique_ptr<llvm::Module> ir =
        spirv::translate(context, declarations, usage, interface);
    module.bitcode = write_bitcode(*ir);
    module.print_strings = print_strings(*ir);
  }
  module.kernels = {std::move(interface.kernel)};
}

}  // namespace

std::shared_ptr<const Module> build_shader(std::span<const uint32_t> spirv,
                                           std::span<const Specialization> constants,
                                           ShaderUse use) {
  const Digest digest = digest_of(spirv, constants, use);
  if (std::optional<Built> found = find_build(digest)) return std::move(found->module);

  auto module =
      std::make_shared<Module>(Module{.digest = digest,
                                      .spirv = spirv::without_mixed_dot_products(spirv),
                                      .specializations = {constants.begin(), constants.end()}});
  read_shader(*module, use);
  store_build(digest, {module, ""}, {});
  return module;
}

}  // namespace plait::compiler
