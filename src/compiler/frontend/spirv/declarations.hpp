// A module's types and constants, with the specialization applied. Each is worked out when first
// asked for, so those that cannot be compiled do no harm until then.
#pragma once

#include <unordered_map>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/frontend/spirv/type.hpp"
#include "device/shader.hpp"

namespace plait::compiler::spirv {

bool is_constant(const Instruction& instruction);

class Declarations {
 public:
  Declarations(llvm::LLVMContext& context, const Binary& binary,
               std::span<const Specialization> specializations);

  const Binary& binary() const { return binary_; }
  const Type& type(Id id);
  const Value& constant(Id id);
  uint64_t integer(Id constant);

  // Makes a kernel's program-scope variable a constant: its address.
  void bind(const Instruction& variable, llvm::Constant* address);

  // What an instruction's result points to.
  const Type& pointee(const Instruction& pointer);

 private:
  Type make_type(const Instruction& declaration);
  std::optional<Type> make_kernel_type(const Instruction& declaration);
  Type make_sequence(const Instruction& declaration, Type::Kind kind, uint64_t length);
  Type make_struct(const Instruction& declaration);

  Scalars evaluate(const Instruction& declaration);
  Scalars evaluate_literal(const Instruction& declaration);
  Scalars evaluate_operation(const Instruction& declaration);

  const Binary& binary_;
  std::span<const Specialization> specializations_;
  // Operations on constants fold in a builder, which needs somewhere to stand.
  llvm::Module scratch_;
  llvm::IRBuilder<> builder_;
  std::unordered_map<Id, Type> types_;
  std::unordered_map<Id, Value> constants_;
};

struct Operation;

// What kernels compute from pointers, in code and in constants. Gives nothing for anything else.
std::optional<Scalars> compute_address(Declarations& declarations, const Operation& operation);

}  // namespace plait::compiler::spirv
