#pragma once

#include "compiler/cpu/vectorizer/lane_values.hpp"

namespace plait::compiler::cpu {

// How the lanes of a load or store are best served.
enum class AccessPattern {
  Uniform,    // One address.
  Strided,    // A whole span of memory, shuffled unless the lanes are contiguous.
  Scattered,  // Each lane by itself.
};

struct AccessPlan {
  AccessPattern pattern = AccessPattern::Scattered;
  bool needs_check = false;  // The pattern is only likely, and falls back to Scattered.
  int64_t stride = 0;        // In bytes.
};

AccessPlan plan_access(const llvm::Instruction& access, Shape pointer, bool small);

// The addresses of one row of an access.
class Addresses {
 public:
  Addresses(LaneValues& values, llvm::Value* pointer, unsigned row, llvm::Value* on);

  // Where the first lane would be if all followed the stride, as those that are on are known to.
  llvm::Value* first();

  struct Guess {
    llvm::Value* first;
    llvm::Value* holds;  // Whether all lanes that are on follow the stride from `first`.
  };
  Guess guess(int64_t stride);

  // A vector of pointers.
  llvm::Value* all();
  // Makes each lane's pointer just before its visit, since all of them would not fit in registers.
  // Lanes that are off repeat the last one that is on.
  void for_each(llvm::function_ref<void(llvm::Value*)> visit);

  // These two need a root.
  bool has_root() const { return root_ != nullptr; }
  llvm::Value* offset_from_root(bool of_all_lanes);
  llvm::Value* at_offset(llvm::Value* offset);

 private:
  LaneValues& values_;
  llvm::IRBuilderBase& builder_;
  llvm::Value* pointer_;
  unsigned row_;
  llvm::Value* on_;
  // A uniform pointer into the same small buffer, from which 32-bit offsets reach every lane.
  llvm::Value* root_ = nullptr;
};

}  // namespace plait::compiler::cpu
