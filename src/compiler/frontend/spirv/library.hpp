// The operations that are calls to the built-in library.
#pragma once

#include "compiler/frontend/spirv/operation.hpp"

namespace plait::compiler::spirv {

struct LibraryArgument {
  llvm::Value* value = nullptr;
  bool is_signed = false;
};

// Calls the overload for these arguments. A pointer is `global void*`. At most one argument may be
// a vector, and at most one a pointer.
llvm::Value* call_library(llvm::IRBuilderBase& builder, llvm::Type* result, std::string_view name,
                          llvm::ArrayRef<LibraryArgument> arguments);

// A function of GLSL.std.450, other than the two that take a pointer.
Scalars compute_glsl_function(uint32_t function, const Operation& operation);

// Gives nothing for any other operation.
std::optional<Scalars> compute_sub_group(const Operation& operation);

// debugPrintfEXT, as a printf of one line.
void emit_print(std::string_view format, const Operation& arguments);

}  // namespace plait::compiler::spirv
