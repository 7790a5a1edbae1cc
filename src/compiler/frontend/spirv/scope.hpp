// What shaders and kernels share of reading a function's body.
#pragma once

#include "compiler/frontend/spirv/declarations.hpp"

namespace plait::compiler::spirv {

// What the ids of one function mean, and how all but its control flow is translated.
class Scope {
 public:
  Scope(Declarations& declarations, llvm::IRBuilderBase& builder)
      : declarations(declarations), builder(builder) {}
  virtual ~Scope() = default;

  const Binary& binary() const { return declarations.binary(); }

  // May emit code at the builder's position.
  virtual const Value& value(Id id) = 0;
  virtual void define(const Instruction& instruction, Scalars scalars) = 0;
  virtual void translate(const Instruction& instruction) = 0;

  Declarations& declarations;
  llvm::IRBuilderBase& builder;
};

// Emits the body of a function at the builder's position, and gives its result.
Scalars translate_body(Scope& scope, Id function);

// Of the bits of SPIR-V's memory semantics.
llvm::AtomicOrdering ordering_of(uint64_t semantics);

bool is_atomic(spv::Op opcode);

struct AtomicAccess {
  llvm::Value* address = nullptr;
  llvm::Type* type = nullptr;
  llvm::AtomicOrdering order{};
  llvm::SyncScope::ID scope{};
};

// Gives the old value, unless it is a store. `scalar` looks up an operand.
Scalars emit_atomic(llvm::IRBuilderBase& builder, const Instruction& instruction,
                    const AtomicAccess& access, llvm::function_ref<llvm::Value*(Id)> scalar);

}  // namespace plait::compiler::spirv
