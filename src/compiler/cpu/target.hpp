#pragma once

#include <string>

namespace llvm {
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace plait::compiler::cpu {

// What the vectorizer needs to know of a processor.
struct VectorUnit {
  unsigned register_bytes = 16;
  unsigned registers = 16;
  bool has_fma = true;
  bool has_mask_registers = false;  // Masked accesses of any element size cost as plain ones do.
  bool has_fast_gather = false;     // Its gather instruction beats loading each lane.
  bool permutes_words = false;      // See `permute_words`.

  unsigned float_lanes() const { return register_bytes / 4; }
};

// The words of two registers that a third chooses by their places, which are known only at run
// time.
llvm::Value* permute_words(llvm::IRBuilderBase& builder, llvm::Value* low, llvm::Value* high,
                           llvm::Value* places);

// The processor to compile for, and how.
struct Target {
  static constexpr unsigned max_lanes = 64;

  std::string processor;  // As LLVM names it.
  std::string features;   // "+avx2,-avx512f", on top of the processor's own.
  unsigned lanes = 0;     // Work-items per vector. 0: chosen per kernel. 1: the scalar oracle.
  unsigned rows = 0;      // Rows of work-items run at once. 0: chosen per kernel.
  unsigned compile_threads = 1;

  // This machine, with the width that the options ask for.
  static Target host();

  // Whether code for `other` has no instruction that `features` says is absent.
  bool can_run(const Target& other) const;
  VectorUnit vector_unit() const;
  unsigned vector_bytes() const { return vector_unit().register_bytes; }
};

}  // namespace plait::compiler::cpu
