#include "compiler/frontend/opencl/clang.hpp"

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "base/error.hpp"
#include "compiler/embed.hpp"
#include "compiler/frontend/deep_stack.hpp"
#include "compiler/frontend/opencl/intel_header.hpp"
#include "compiler/frontend/opencl/target_info.hpp"
#include "compiler/frontend/source_text.hpp"
#include "compiler/passes/kernel_ir.hpp"

PLAIT_EMBED(opencl_c_base_header)

namespace plait::compiler::opencl {
namespace {

constexpr const char* base_header_path = "/<plait>/opencl-c-base.h";
constexpr const char* intel_header_path = "/<plait>/intel_sub_groups.h";

// clang-format off
constexpr auto common_arguments = std::to_array<const char*>({
    "-triple", "spir64-unknown-unknown", "-fgnu-keywords", "-nostdsysteminc", "-nobuiltininc",
    "-discard-value-names", "-ferror-limit", "50",
    // No pass runs here, but only at this level does Clang emit the bodies of inline functions.
    "-O2",
    // Kernels pun types and pass uninitialized values, and other drivers let them.
    "-relaxed-aliasing", "-no-enable-noundef-analysis",
});
constexpr auto opencl_arguments = std::to_array<const char*>({
    "-fdeclare-opencl-builtins", "-include", base_header_path,
    "-D__OPENCL_VERSION__=300", "-cl-kernel-arg-info",
    "-debug-info-kind=line-tables-only", "-fdebug-compilation-dir=.",
    // These were warnings when most kernels were written.
    "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
    "-Wno-error=return-mismatch",
});
constexpr auto opencl_cxx_arguments = std::to_array<const char*>({
    "-x", "clcpp", "-fno-rtti", "-fno-threadsafe-statics", "-fc++-static-destructors=none",
});
constexpr auto cxx_arguments = std::to_array<const char*>({
    "-x", "c++", "-std=c++20", "-ffreestanding", "-fno-rtti", "-fconvergent-functions",
    "-ffp-contract=on", "-flax-vector-conversions=none", "-Wall", "-Wno-unused", "-Werror",
});
// clang-format on

std::string extension_argument() {
  return fmt::format("-cl-ext=-all,+{},+{}", fmt::join(opencl_c_extensions(), ",+"),
                     fmt::join(opencl_c_features(), ",+"));
}

// Clang defines these only for the versions of the language that it expects them in.
std::vector<std::string> extension_macros() {
  std::vector<std::string> words;
  for (const std::string_view name : opencl_c_extensions())
    words.push_back(fmt::format("-D{}", name));
  for (const std::string_view name : opencl_c_features()) {
    if (name.starts_with("__opencl_c_integer_dot")) words.push_back(fmt::format("-D{}", name));
  }
  return words;
}

// Clang does not know Intel's functions, and declaring them would slow every small build.
bool may_use_intel_functions(llvm::StringRef text, const CompileOptions& options) {
  const auto mentions = [](llvm::StringRef it) { return it.contains("intel_"); };
  return mentions(text) || text.contains("include") ||
         llvm::any_of(options.clang_arguments, mentions);
}

// The real files, noting each path that is asked for.
class WatchedFiles final : public llvm::vfs::ProxyFileSystem {
 public:
  explicit WatchedFiles(std::vector<Dependency>& seen)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), seen_(seen) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    note(path.str());
    return ProxyFileSystem::status(path);
  }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    note(path.str());
    return ProxyFileSystem::openFileForRead(path);
  }
  // An overlay needs an answer even when the working directory has been deleted.
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override {
    const llvm::ErrorOr<std::string> folder = ProxyFileSystem::getCurrentWorkingDirectory();
    return folder ? *folder : "/";
  }

 private:
  void note(const std::string& path) {
    if (paths_.insert(path).second) seen_.push_back(Dependency::on(path));
  }

  std::vector<Dependency>& seen_;
  llvm::StringSet<> paths_;
};

// The source and its embedded headers lie in `folder`, over whatever is on disk there.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_files(const std::filesystem::path& folder,
                                                           std::span<const SourceFile> headers,
                                                           std::vector<Dependency>& seen) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<WatchedFiles>(seen));
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->pushOverlay(memory);
  memory->addFile(base_header_path, 0, llvm::MemoryBuffer::getMemBuffer(opencl_c_base_header()));
  memory->addFile(intel_header_path, 0, llvm::MemoryBuffer::getMemBuffer(intel_header()));
  for (const SourceFile& header : headers) {
    if (header.name.empty()) continue;
    memory->addFile((folder / header.name).string(), 0,
                    llvm::MemoryBuffer::getMemBuffer(header.text));
  }
  return files;
}

std::shared_ptr<clang::CompilerInvocation> make_invocation(const CompileOptions& options,
                                                           const std::string& first_folder,
                                                           bool needs_intel_header) {
  std::vector<const char*> arguments(common_arguments.begin(), common_arguments.end());
  std::vector<std::string> words;
  if (!first_folder.empty()) llvm::append_values(words, "-I", first_folder);
  if (options.language == Language::Cxx) {
    llvm::append_range(arguments, cxx_arguments);
  } else {
    llvm::append_range(arguments, opencl_arguments);
    if (options.language == Language::OpenClCxx) {
      llvm::append_range(arguments, opencl_cxx_arguments);
    } else {
      llvm::append_values(arguments, "-x", "cl");
    }
    llvm::append_values(words, "-cl-std=" + options.standard, extension_argument());
    llvm::append_range(words, extension_macros());
    if (needs_intel_header) llvm::append_values(words, "-include", intel_header_path);
    llvm::append_range(words, options.clang_arguments);
    words.emplace_back("-I.");
  }
  for (const std::string& word : words) arguments.push_back(word.c_str());

  std::string problems;
  llvm::raw_string_ostream stream(problems);
  clang::DiagnosticOptions style;
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), style,
                                       new clang::TextDiagnosticPrinter(stream, style));
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  if (!clang::CompilerInvocation::CreateFromArgs(*invocation, arguments, diagnostics)) {
    fail(ErrorKind::InvalidOptions, "Clang refuses the options: {}", problems);
  }
  // OpenCL C 2.0 implies these two, which no device has.
  invocation->getLangOpts().Blocks = false;
  invocation->getLangOpts().OpenCLPipes = false;
  invocation->getPreprocessorOpts().DisablePragmaDebugCrash = true;
  return invocation;
}

// Clang's own action would also set up an LLVM pipeline, which we do not use.
class EmitIr final : public clang::ASTFrontendAction {
 public:
  EmitIr(llvm::LLVMContext& context, std::unique_ptr<llvm::Module>& result)
      : context_(context), result_(result) {}

 private:
  bool BeginInvocation(clang::CompilerInstance& compiler) override {
    compiler.setTarget(with_ptx_constraints(compiler.getTarget()));
    return true;
  }
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    std::unique_ptr<clang::CodeGenerator> generator =
        clang::CreateLLVMCodeGen(compiler, file, context_);
    generator_ = generator.get();
    return generator;
  }
  void EndSourceFileAction() override { result_ = generator_->ReleaseModule(); }

  llvm::LLVMContext& context_;
  std::unique_ptr<llvm::Module>& result_;
  clang::CodeGenerator* generator_ = nullptr;
};

void finish(llvm::Module& ir, const CompileOptions& options) {
  for (llvm::Function& function : ir) {
    // C99 expects another file to define an inline function for good. Kernels never do.
    if (function.hasAvailableExternallyLinkage()) {
      function.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
    }
    if (is_kernel(function) && options.max_registers != 0) {
      function.addFnAttr(max_registers_attribute, std::to_string(options.max_registers));
    }
  }
}

}  // namespace

Translation translate(llvm::LLVMContext& context, const SourceFile& source,
                      const CompileOptions& options, std::span<const SourceFile> headers) {
  const std::string name = source.name.empty() || source.name == "-" ? "<source>" : source.name;
  const std::filesystem::path folder = ("." / std::filesystem::path(name)).parent_path();

  const std::string text = clean_source(name, source.text);
  Translation result;
  llvm::raw_string_ostream log(result.log);
  clang::CompilerInstance compiler(make_invocation(options, headers.empty() ? "" : folder,
                                                   may_use_intel_functions(text, options)));
  compiler.getFrontendOpts().Inputs = {{name, compiler.getFrontendOpts().DashX}};
  compiler.getCodeGenOpts().MainFileName = llvm::sys::path::filename(name);
  compiler.getPreprocessorOpts().addRemappedFile(
      name, llvm::MemoryBuffer::getMemBuffer(text, name).release());
  compiler.setVirtualFileSystem(make_files(folder, headers, result.dependencies));
  compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log, compiler.getDiagnosticOpts()));
  compiler.setVerboseOutputStream(log);

  EmitIr action(context, result.ir);
  run_on_deep_stack([&] {
    if (!compiler.ExecuteAction(action) || !result.ir) {
      throw Error(ErrorKind::BuildFailed, result.log);
    }
  });
  finish(*result.ir, options);
  return result;
}

}  // namespace plait::compiler::opencl
