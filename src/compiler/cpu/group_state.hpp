#pragma once

#include <llvm/IR/IRBuilder.h>

namespace plait::compiler::cpu {

// The layout of what a work-group keeps once: the memory behind StateIn and StateOut. It is a
// local variable of the tile's loop, which the optimizer turns into registers.
class GroupState {
 public:
  static constexpr uint64_t next_region = 0;  // i32
  static constexpr uint64_t row_is_busy = 4;  // i8: see `Region::idles_to_row_end`.

  uint64_t add(uint64_t bytes) {
    const uint64_t offset = bytes_;
    bytes_ += llvm::alignTo(bytes, 8);
    return offset;
  }
  uint64_t bytes() const { return bytes_; }

  static llvm::Value* load(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::Value* state,
                           uint64_t offset) {
    return builder.CreateAlignedLoad(type, field(builder, state, offset), llvm::Align(4));
  }
  static void store(llvm::IRBuilderBase& builder, llvm::Value* value, llvm::Value* state,
                    uint64_t offset) {
    builder.CreateAlignedStore(value, field(builder, state, offset), llvm::Align(4));
  }

 private:
  static llvm::Value* field(llvm::IRBuilderBase& builder, llvm::Value* state, uint64_t offset) {
    return builder.CreatePtrAdd(state, builder.getInt64(offset));
  }

  uint64_t bytes_ = 8;
};

}  // namespace plait::compiler::cpu
