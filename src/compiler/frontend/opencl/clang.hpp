// OpenCL C to kernel IR, by Clang in this process.
#pragma once

#include <llvm/IR/Module.h>

#include "compiler/build_cache.hpp"
#include "compiler/frontend/opencl/options.hpp"

namespace plait::compiler::opencl {

struct Translation {
  std::unique_ptr<llvm::Module> ir;  // Not optimized, and with built-in functions undefined.
  std::string log;
  std::vector<Dependency> dependencies;
};

// Throws BuildFailed with the log.
Translation translate(llvm::LLVMContext& context, const SourceFile& source,
                      const CompileOptions& options, std::span<const SourceFile> headers);

}  // namespace plait::compiler::opencl
