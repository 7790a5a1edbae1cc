#include "compiler/ir/pass_runner.hpp"

#include <chrono>

#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/IndVarSimplify.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/options.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler {

PassRunner::PassRunner(llvm::Module& module, std::string label, llvm::TargetMachine* machine)
    : module_(module), label_(std::move(label)), machine_(machine) {}

void PassRunner::run(std::string_view step, llvm::function_ref<void()> pass) {
  const auto start = std::chrono::steady_clock::now();
  pass();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  log(LogLevel::Detail, "{}: {} took {:.2f} ms.", label_, step, time.count());

  if (!options().dump_ir.empty()) {
    const std::string name = fmt::format("{}.{:02}.{}.ll", label_, steps_++, step);
    replace_file(std::filesystem::path(options().dump_ir) / name, text_bytes(print_ir(module_)));
  }
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  bool has_loose_lines = false;  // They serve only remarks, so steps do not keep them in order.
  if (options().verify_ir && llvm::verifyModule(module_, &stream, &has_loose_lines)) {
    fail(ErrorKind::Internal, "The step '{}' broke the IR of {}: {}", step, label_, problems);
  }
}

void PassRunner::run_llvm(std::string_view step, std::string_view pipeline) {
  run(step, [&] {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager call_graphs;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(machine_);
    builder.registerPipelineParsingCallback(
        [](llvm::StringRef name, llvm::LoopPassManager& passes, auto /*inner*/) {
          if (name == "narrow-indvars") passes.addPass(llvm::IndVarSimplifyPass(false));
          return name == "narrow-indvars";
        });
    builder.registerPipelineParsingCallback([](llvm::StringRef name,
                                               llvm::FunctionPassManager& passes, auto /*inner*/) {
      if (name == "resolve-generic") {
        passes.addPass(llvm::InferAddressSpacesPass(address_space::generic));
      } else if (name == "unroll-on-request") {
        passes.addPass(llvm::LoopUnrollPass(llvm::LoopUnrollOptions(2, /*OnlyWhenForced=*/true)));
      } else {
        return false;
      }
      return true;
    });
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(call_graphs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, call_graphs, modules);

    llvm::ModulePassManager passes;
    if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) {
      fail(ErrorKind::Internal, "The step '{}' is misspelled: {}.", step,
           llvm::toString(std::move(error)));
    }
    passes.run(module_, modules);
  });
}

std::string print_ir(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

}  // namespace plait::compiler
