#include "compiler/spirv_program.hpp"

#include "compiler/build_cache.hpp"
#include "compiler/frontend/deep_stack.hpp"
#include "compiler/frontend/spirv/kernels/program.hpp"
#include "compiler/passes/bitcode.hpp"
#include "compiler/passes/describe_module.hpp"

namespace plait::compiler {

std::map<uint32_t, size_t> specialization_sizes(std::span<const uint32_t> spirv) {
  const spirv::Binary binary(spirv, spirv::Flavor::Kernels);
  std::map<uint32_t, size_t> sizes;
  for (const spirv::Instruction& it : binary.instructions()) {
    if (it.type == 0) continue;
    if (const auto id = binary.decoration(it.result, spv::DecorationSpecId)) {
      const spirv::Instruction& type = binary[it.type];
      sizes[*id] = type.opcode == spv::OpTypeBool ? 1 : type[0] / CHAR_BIT;
    }
  }
  return sizes;
}

Built build_spirv(std::span<const uint32_t> spirv, std::span<const Specialization> constants,
                  std::string_view options, ModuleStage stage) {
  Digest key = Digest().with("spirv").with(std::as_bytes(spirv)).with(options);
  for (const Specialization& constant : constants) key = key.with(constant.id).with(constant.value);
  key = key.with(static_cast<int>(stage));
  if (std::optional<Built> found = find_build(key)) return *std::move(found);

  const opencl::CompileOptions parsed = opencl::parse_compile_options(options);
  Context context;
  std::unique_ptr<llvm::Module> ir;
  try {
    const spirv::Binary binary(spirv, spirv::Flavor::Kernels);
    run_on_deep_stack([&] { ir = spirv::translate_kernels(context, binary, constants, parsed); });
  } catch (const Error& error) {
    fail(ErrorKind::BuildFailed, "error: {}\n", error.what());
  }
  const Built built{describe_module(*ir, stage, std::string(options), write_bitcode(*ir))};
  store_build(key, built, {});
  return built;
}

}  // namespace plait::compiler
