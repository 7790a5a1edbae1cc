// Pointers and accesses. All that keeps a shader inside its memory is here.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/frontend/spirv/type.hpp"

namespace plait::compiler::spirv {

// A pointer is kept as the sum that makes its address, so that an access can check the terms.
struct Pointer {
  enum class Bounds {
    Clamped,    // Each index is clamped to its array.
    Checked,    // An access that is not wholly within `size` reads zero and writes nothing.
    Unchecked,  // A device address.
  };

  struct Term {
    llvm::Value* index = nullptr;
    uint64_t stride = 0;
  };

  Layout layout;
  llvm::Value* base = nullptr;
  uint64_t alignment = 1;  // Of `base`.
  Bounds bounds = Bounds::Clamped;
  bool is_volatile = false;
  // These two must be known in the entry block.
  llvm::Value* size = nullptr;
  llvm::Value* shape = nullptr;  // Of an image.

  uint64_t offset = 0;
  llvm::SmallVector<Term, 2> terms;

  const Type& type() const { return *layout.type; }
  unsigned address_space() const { return base->getType()->getPointerAddressSpace(); }
  Pointer part(uint64_t index) const;
};

// Larger composites are copied by loops, and are kept in memory when they are loaded.
constexpr uint64_t most_unrolled_scalars = 64;

class Memory {
 public:
  using Access = llvm::function_ref<Scalars(llvm::Value* address, llvm::Align)>;

  // What is the same for all accesses is computed before `entry_end`.
  Memory(llvm::IRBuilderBase& builder, llvm::Instruction& entry_end)
      : builder_(builder), entry_(&entry_end) {}

  llvm::IRBuilderBase& entry() { return entry_; }

  Pointer allocate_private(const Type& type);
  Pointer constant_table(const Value& constant);
  Pointer from_address(llvm::Value* address, const Type& pointee);

  Pointer part(const Pointer& whole, const Value& index);
  // As if to a later element of an array with this stride.
  Pointer advance(Pointer pointer, const Value& index, uint64_t stride);
  llvm::Value* address(const Pointer& pointer);
  llvm::Value* runtime_length(const Pointer& array);

  Scalars load(const Pointer& from);
  void store(const Pointer& to, llvm::ArrayRef<llvm::Value*> scalars);
  void copy(const Pointer& to, const std::optional<Pointer>& from);  // Or writes zeros.

  // Emits `access` of a scalar or a vector where it is in bounds. Elsewhere it gives zeros.
  Scalars guard(const Pointer& pointer, Access access);

  // Emits `code` under a condition, likewise.
  Scalars only_if(llvm::Value* condition, llvm::function_ref<Scalars()> code,
                  llvm::MDNode* weights = nullptr);

 private:
  llvm::Value* clamp(llvm::Value* index, uint64_t length);
  llvm::Value* fitting_count(llvm::Value* size, uint64_t first_end, uint64_t stride);
  llvm::Value* saturate(llvm::Value* count);  // To 32 bits.
  llvm::Value* is_in_bounds(const Pointer& pointer);
  void copy_in_loop(const Pointer& to, const std::optional<Pointer>& from);

  llvm::IRBuilderBase& builder_;
  llvm::IRBuilder<> entry_;
  std::map<const Value*, Pointer> tables_;
  std::map<std::tuple<llvm::Value*, uint64_t, uint64_t>, llvm::Value*> counts_;
};

}  // namespace plait::compiler::spirv
