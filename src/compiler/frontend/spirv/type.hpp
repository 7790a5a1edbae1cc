// SPIR-V's types and values as the reader holds them, and where their parts lie in memory.
#pragma once

#include <llvm/IR/Type.h>
#include <llvm/IR/Value.h>

#include "compiler/frontend/spirv/binary.hpp"

namespace plait::compiler::spirv {

struct Type;

struct Member {
  const Type* type = nullptr;
  uint64_t natural_offset = 0;
  uint64_t first_scalar = 0;
  // From decorations.
  uint32_t offset = 0;
  uint32_t matrix_stride = 0;
  bool is_row_major = false;
  bool is_coherent = false;
};

// Counts and sizes saturate.
struct Type {
  // In a shader a device address is a 64-bit Scalar, and other pointers and images are Handles. In
  // kernels they are all Scalars, of LLVM's pointer and target types.
  enum class Kind { Void, Scalar, Vector, Matrix, Array, Struct, Handle };

  Kind kind = Kind::Void;
  llvm::Type* scalar = nullptr;  // Of a scalar, or of those that a vector or a matrix is made of.
  bool is_signed = false;
  Id pointee = 0;

  const Type* element = nullptr;  // A component, a column or an array's element.
  uint64_t length = 0;            // Zero for a runtime array.
  uint32_t array_stride = 0;      // From its decoration.
  std::vector<Member> members;

  uint64_t scalar_count = 0;
  // In memory that has no layout decorations.
  uint64_t natural_size = 0;
  uint64_t natural_alignment = 1;

  uint64_t part_count() const { return kind == Kind::Struct ? members.size() : length; }
  const Type& part(uint64_t index) const;
  uint64_t first_scalar(uint64_t index) const;
};

// A value of any type is the list of its scalars; a matrix goes column by column. Both targets run
// work-items side by side, so a shader's short vectors gain nothing from staying whole.
using Scalars = llvm::SmallVector<llvm::Value*, 4>;

struct Value {
  const Type* type = nullptr;
  Scalars scalars;
};

// Throws Unsupported for a type that is too large to be a value.
Scalars zeros(const Type& type);

// A type at some place in memory. A matrix's layout is declared by the struct around it.
struct Layout {
  const Type* type = nullptr;
  bool is_explicit = false;
  bool is_row_major = false;
  uint32_t matrix_stride = 0;

  Layout part(uint64_t index) const;
  uint64_t offset_of(uint64_t index) const;
  uint64_t stride() const;  // Between the parts of anything but a struct.
  uint64_t extent() const;  // To the end of the last scalar. A runtime array counts as empty.
};

}  // namespace plait::compiler::spirv
