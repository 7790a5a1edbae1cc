// Makes functions of pieces of the entry. LLVM takes more than linear time in a function's size,
// and separate functions can be compiled by separate threads.
#pragma once

#include <llvm/IR/Function.h>

namespace plait::compiler::cpu {

// The blocks from `first`, the only way in, up to `after`, which all of them lead to.
struct Piece {
  llvm::BasicBlock* first;
  llvm::BasicBlock* after;
};

// Small pieces stay where they are.
void outline(llvm::ArrayRef<Piece> pieces);

}  // namespace plait::compiler::cpu
