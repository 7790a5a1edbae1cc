// The operations that are calls to the built-in library.
#pragma once

#include "compiler/frontend/spirv/operation.hpp"

namespace plait::compiler::spirv {

struct LibraryArgument {
  llvm::Value* value = nullptr;
  bool is_signed = false;
  std::string mangled;  // The parameter's type, where the value's own does not tell it.
};

// As in the name of an overload. A pointer is `global void*`.
std::string mangle(llvm::Type* type, bool is_signed);

// Calls a function that it declares if need be.
llvm::Value* call_symbol(llvm::IRBuilderBase& builder, llvm::Type* result,
                         const std::string& symbol, llvm::ArrayRef<llvm::Value*> arguments);

// Calls the overload for these arguments. At most one may be a pointer, and all vectors must have
// one type and come before it.
llvm::Value* call_library(llvm::IRBuilderBase& builder, llvm::Type* result, std::string_view name,
                          llvm::ArrayRef<LibraryArgument> arguments);

// A function of GLSL.std.450, other than the two that take a pointer.
Scalars compute_glsl_function(uint32_t function, const Operation& operation);

// Gives nothing for any other operation.
std::optional<Scalars> compute_sub_group(const Operation& operation);

// debugPrintfEXT, as a printf of one line.
void emit_print(std::string_view format, const Operation& arguments);

}  // namespace plait::compiler::spirv
