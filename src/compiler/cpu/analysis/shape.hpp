// How a value differs between the work-items of one vector.
#pragma once

#include <cstdint>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Instruction.h>

namespace plait::compiler::cpu {

// How far it holds that each lane is `stride` more than the one before. Weaker is greater.
enum class Linearity {
  Exact,
  // In the low 32 bits: a linear `int` has been extended, and may have wrapped between two lanes.
  // Addresses in one small buffer cannot differ by 2^32, so for them this is as good as exact.
  Low32,
  // Usually, as in `id % width` or a clamped index. Worth a check at run time.
  Likely,
  None,
};

struct Shape {
  Linearity linearity = Linearity::Exact;
  int64_t stride = 0;
  unsigned zero_bits = 0;  // Known low zeros of the first lane, for an exact, non-zero stride.
  bool by_row = false;     // It may differ between the rows that run together.

  static Shape varying(bool by_row) { return {Linearity::None, 0, 0, by_row}; }

  bool is_exact() const { return linearity == Linearity::Exact; }
  bool is_linear() const { return linearity <= Linearity::Low32; }
  bool is_lane_uniform() const { return is_exact() && stride == 0; }
  bool is_uniform() const { return is_lane_uniform() && !by_row; }

  Shape at_best(Linearity limit) const;
  // A shape that is true of both.
  Shape merge(const Shape& other) const;

  bool operator==(const Shape&) const = default;
};

// The shape of an instruction that is no phi, given its operands'.
Shape derive_shape(const llvm::Instruction& instruction, unsigned lanes,
                   llvm::function_ref<Shape(const llvm::Value*)> shape_of);

// Whether each work-item must run the instruction for itself, whatever its operands.
bool runs_per_item(const llvm::Instruction& instruction);

// Notes on a load that its result usually has this stride.
void hint_stride(llvm::Instruction& load, int64_t stride);

}  // namespace plait::compiler::cpu
