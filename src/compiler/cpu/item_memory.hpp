// What each work-item keeps in memory. It lives in the arena, never on the thread's stack, as
// arrays with one element for each slot, so that neighbouring work-items have neighbouring
// elements.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace plait::compiler::cpu {

class ItemMemory {
 public:
  // Returns the array's offset, in bytes for each slot.
  uint64_t add_array(uint64_t element_bytes, llvm::Align alignment);
  uint64_t bytes_per_slot() const { return bytes_; }

  // This work-item's element, in the item function that `builder` is in.
  static llvm::Value* element(llvm::IRBuilderBase& builder, uint64_t array, uint64_t element_bytes);

 private:
  uint64_t bytes_ = 0;
};

// Moves the allocas of an item function there. Where every access is known, the work-items' copies
// are interleaved, which makes an access at a uniform index contiguous.
void move_private_arrays(llvm::Function& item, ItemMemory& memory, bool interleaves);

}  // namespace plait::compiler::cpu
