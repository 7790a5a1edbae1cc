#pragma once

#include <string>

namespace plait::compiler::cpu {

// The processor to compile for, and how.
struct Target {
  std::string processor;  // As LLVM names it.
  std::string features;   // "+avx2,-avx512f", on top of the processor's own.
  unsigned lanes = 0;     // Work-items per vector. 0: chosen per kernel. 1: the scalar oracle.
  unsigned rows = 0;      // Rows of work-items run at once. 0: chosen per kernel.

  // This machine, with the width that the options ask for.
  static Target host();

  unsigned vector_bytes() const;
};

}  // namespace plait::compiler::cpu
