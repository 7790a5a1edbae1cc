#include "compiler/build.hpp"

#include <llvm/Linker/Linker.h>

#include "compiler/build_cache.hpp"
#include "compiler/frontend/opencl/clang.hpp"
#include "compiler/passes/bitcode.hpp"
#include "compiler/passes/describe_module.hpp"
#include "compiler/passes/program_variables.hpp"

namespace plait::compiler {
namespace {

std::shared_ptr<Module> package(llvm::Module& ir, ModuleStage stage, std::string_view options) {
  return describe_module(ir, stage, std::string(options), write_bitcode(ir));
}

// Warnings about the source often explain the errors that are found after Clang.
Built package(opencl::Translation& translation, ModuleStage stage, std::string_view options) {
  try {
    return {package(*translation.ir, stage, options), translation.log};
  } catch (const Error& error) {
    throw Error(error.kind(), translation.log + error.what());
  }
}

}  // namespace

Built compile_opencl(const SourceFile& source, std::string_view options,
                     std::span<const SourceFile> headers) {
  Context context;
  opencl::Translation translation =
      opencl::translate(context, source, opencl::parse_compile_options(options), headers);
  return package(translation, ModuleStage::Object, options);
}

Built link(std::span<const Module* const> inputs, std::string_view options) {
  const ModuleStage stage = opencl::parse_link_options(options);
  if (inputs.empty()) fail(ErrorKind::BuildFailed, "error: There is nothing to link.\n");
  Context context;
  const std::unique_ptr<llvm::Module> ir = read_bitcode(context, inputs.front()->bitcode);
  llvm::Linker linker(*ir);
  for (const Module* input : inputs.subspan(1)) {
    linker.linkInModule(read_bitcode(context, input->bitcode));
    context.throw_errors(ErrorKind::BuildFailed);
  }
  return {package(*ir, stage, options), ""};
}

Built build_opencl(const SourceFile& source, std::string_view options) {
  const Digest key = Digest().with("build").with(source.name).with(source.text).with(options);
  if (std::optional<Built> found = find_build(key)) return *std::move(found);

  Context context;
  opencl::Translation translation =
      opencl::translate(context, source, opencl::parse_compile_options(options), {});
  Built built = package(translation, ModuleStage::Executable, options);
  store_build(key, built, translation.dependencies);
  return built;
}

bool asks_for_remarks(std::string_view options) {
  return opencl::asks_for_remarks(options);
}

std::shared_ptr<const Module> build_initializer(const Module& program) {
  Context context;
  const std::unique_ptr<llvm::Module> ir = read_bitcode(context, program.bitcode);
  for (llvm::Function& function : *ir) function.setCallingConv(llvm::CallingConv::SPIR_FUNC);
  if (!ProgramVariables(*ir).add_initializers()) return nullptr;
  const std::shared_ptr<Module> initializer = package(*ir, ModuleStage::Executable, "");
  initializer->shipped_code = program.shipped_code;
  return initializer;
}

}  // namespace plait::compiler
