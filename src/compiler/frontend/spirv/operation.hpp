// Instructions that compute a value from values.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/frontend/spirv/type.hpp"

namespace plait::compiler::spirv {

// One such instruction, about to be emitted. The builder has the fast-math flags that it allows.
struct Operation {
  llvm::IRBuilderBase& builder;
  spv::Op opcode;
  const Type& type;
  Words words;
  llvm::function_ref<const Value&(Id)> find;

  uint32_t literal(size_t index) const;
  const Scalars& operator[](size_t index) const { return find(literal(index)).scalars; }
  const Type& type_of(size_t index) const { return *find(literal(index)).type; }

  // The operation without its first operands.
  Operation after(size_t count) const {
    return {builder, opcode, type, words.subspan(count), find};
  }

  // Applies `function` to each component of as many operands as it takes. A scalar goes with all.
  template <typename Function>
  Scalars each(Function function) const {
    constexpr size_t arity = llvm::function_traits<Function>::num_args;
    Scalars results;
    for (uint64_t at = 0; at < type.scalar_count; ++at) {
      [&]<size_t... operand>(std::index_sequence<operand...>) {
        results.push_back(function(component(operand, at)...));
      }(std::make_index_sequence<arity>());
    }
    return results;
  }

  llvm::Value* component(size_t index, uint64_t at) const;
};

// Any operation of the core set. Throws Unsupported for one that it does not know.
Scalars compute(const Operation& operation);

// Its parts. Each gives nothing for an operation that is not its own.
std::optional<Scalars> compute_integer(const Operation& operation);
std::optional<Scalars> compute_float(const Operation& operation);
std::optional<Scalars> compute_composite(const Operation& operation);

llvm::Value* dot(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> first,
                 llvm::ArrayRef<llvm::Value*> second);

// As accurate as Vulkan asks, which on a GPU is faster than exact.
llvm::Value* divide(llvm::IRBuilderBase& builder, llvm::Value* dividend, llvm::Value* divisor);

// The same bits as scalars of another type, the lowest first.
Scalars reinterpret(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> scalars,
                    llvm::Type* type);

llvm::Value* to_vector(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> scalars);
Scalars from_vector(llvm::IRBuilderBase& builder, llvm::Value* vector_or_scalar);

}  // namespace plait::compiler::spirv
