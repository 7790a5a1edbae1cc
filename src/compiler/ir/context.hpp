#pragma once

#include <string>

#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/Error.h>

#include "base/error.hpp"

namespace plait::compiler {

// Registers the targets and turns LLVM's fatal errors into exceptions. Cheap after the first call.
void initialize_llvm();

class Remarks;

// An LLVM context that collects the errors that LLVM would print before ending the process.
class Context : public llvm::LLVMContext {
 public:
  Context();
  static Context& of(llvm::LLVMContext& context) { return static_cast<Context&>(context); }

  // Throws what has been collected, if anything.
  void throw_errors(ErrorKind kind);

  Remarks* remarks = nullptr;  // Where they go, if they are wanted.

 private:
  std::string errors_;
};

template <typename T>
T value_or_fail(llvm::Expected<T> result, ErrorKind kind, std::string_view doing) {
  if (!result) fail(kind, "Cannot {}: {}.", doing, llvm::toString(result.takeError()));
  return std::move(*result);
}

}  // namespace plait::compiler
