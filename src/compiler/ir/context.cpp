#include "compiler/ir/context.hpp"

#include <mutex>

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>

#include "base/options.hpp"

// Debian's Clang archives refer to Polly, which is not shipped and which we do not use.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder&) {}};
}

namespace plait::compiler {

void initialize_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    // This copy of LLVM is ours alone. It is built without clean-ups, so unwinding through it
    // leaks the failed compile; that is better than ending the host.
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) {
      fail(ErrorKind::Internal, "LLVM failed: {}.", reason);
    });
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // These take a tenth of code generation, and gain nothing on a core that runs out of order.
    const std::array options{"plait", "-disable-post-ra", "-x86-machine-combiner=false"};
    llvm::cl::ParseCommandLineOptions(options.size(), options.data(), "", &llvm::nulls());
  });
}

Context::Context() {
  initialize_llvm();
  setDiscardValueNames(options().dump_ir.empty());
  setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* diagnostic, void* errors) {
        if (diagnostic->getSeverity() != llvm::DS_Error) return;
        llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        stream << "error: ";
        diagnostic->print(printer);
        stream << '\n';
      },
      &errors_);
}

void Context::throw_errors(ErrorKind kind) {
  if (!errors_.empty()) throw Error(kind, std::exchange(errors_, {}));
}

}  // namespace plait::compiler
