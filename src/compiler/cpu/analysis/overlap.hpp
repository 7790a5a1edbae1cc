// Where the loads and stores of one work-item lie, relative to each other.
#pragma once

#include <llvm/Analysis/ScalarEvolution.h>

namespace plait::compiler::cpu {

int64_t bytes_of(const llvm::Instruction& access);

// Whether their order cannot matter, whatever their addresses.
bool are_apart(const llvm::Instruction& a, const llvm::Instruction& b);

class Offsets {
 public:
  // `small` is as in LaunchFacts.
  Offsets(llvm::ScalarEvolution& evolution, bool small) : evolution_(evolution), small_(small) {}

  const llvm::SCEV* address(llvm::Instruction& access) const;
  const llvm::SCEV* base(llvm::Instruction& access) const;
  // From the base. In a small buffer the low 32 bits say all, wherever an `int` may wrap.
  const llvm::SCEV* offset(llvm::Instruction& access) const;
  // By how many bytes `access` is ahead of `other`, if always by the same.
  std::optional<int64_t> lead(llvm::Instruction& access, llvm::Instruction& other) const;

 private:
  llvm::ScalarEvolution& evolution_;
  bool small_;
};

}  // namespace plait::compiler::cpu
