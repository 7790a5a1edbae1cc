// The translation of one function of a module of kernels.
#pragma once

#include "compiler/frontend/spirv/library.hpp"
#include "compiler/frontend/spirv/scope.hpp"

namespace plait::compiler::spirv {

// What all functions of the module share.
struct Program {
  Declarations& declarations;
  std::map<Id, llvm::Function*> functions;
  llvm::FastMathFlags flags;     // What the options and the execution modes allow.
  bool rounds_division = false;  // And square roots.
};

class FunctionScope final : public Scope {
 public:
  // The builder stands in the empty first block of the function.
  FunctionScope(Program& program, llvm::IRBuilderBase& builder)
      : Scope(program.declarations, builder), program(program) {}

  const Value& value(Id id) override;
  void define(const Instruction& instruction, Scalars scalars) override;
  void translate(const Instruction& instruction) override;

  llvm::Value* scalar(Id id);
  const Type& pointee(Id pointer) { return declarations.type(value(pointer).type->pointee); }

  Program& program;

 private:
  Scalars call(const Instruction& instruction);
  Scalars compute_value(const Instruction& instruction);

  std::unordered_map<Id, Value> values_;
};

// A value as one argument or result: a scalar, a vector, or else a struct of its scalars.
llvm::Type* passed_type(llvm::LLVMContext& context, const Type& type);
llvm::Value* pack(llvm::IRBuilderBase& builder, const Value& value);
Scalars unpack(llvm::IRBuilderBase& builder, llvm::Value* packed);

// memory.cpp

// Private memory, in the first block.
llvm::AllocaInst* allocate(llvm::IRBuilderBase& builder, const Type& type);
Scalars load(llvm::IRBuilderBase& builder, const Type& type, llvm::Value* address,
             llvm::Align alignment, bool is_volatile = false);
void store(llvm::IRBuilderBase& builder, const Type& type, llvm::ArrayRef<llvm::Value*> scalars,
           llvm::Value* address, llvm::Align alignment, bool is_volatile = false);
// Of the variable that an instruction declares.
llvm::Align alignment_of(Declarations& declarations, const Instruction& variable);

// The parts of `translate`. Each gives nothing for an instruction that is not its own.
std::optional<Scalars> translate_memory(FunctionScope& scope, const Instruction& instruction);
std::optional<Scalars> translate_barrier_or_atomic(FunctionScope& scope,
                                                   const Instruction& instruction);
std::optional<Scalars> compute_collective(FunctionScope& scope, const Operation& operation);
std::optional<Scalars> compute_image(FunctionScope& scope, const Operation& operation);
// Where kernels differ from shaders. `result` has the decorations.
std::optional<Scalars> compute_number(FunctionScope& scope, const Operation& operation, Id result);

// A function of OpenCL.std.
Scalars compute_opencl_function(FunctionScope& scope, uint32_t function,
                                const Operation& operation);

// OpenCL C's convert_ function. `mode` is one of spv::FPRoundingMode.
struct Conversion {
  llvm::Type* to = nullptr;
  bool from_signed = false;
  bool to_signed = false;
  bool saturates = false;
  std::optional<uint32_t> mode;
};
llvm::Value* convert(llvm::IRBuilderBase& builder, llvm::Value* value,
                     const Conversion& conversion);

// The name of Intel's function that reads or writes so many words for each work-item.
std::string block_function(std::string_view verb, size_t count);

llvm::Value* create_sampler(FunctionScope& scope, const Instruction& constant);

}  // namespace plait::compiler::spirv
