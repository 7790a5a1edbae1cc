// Program-scope variables, which live in one buffer for each program and device. Kernels that use
// them take it as a hidden parameter.
#pragma once

#include <vector>

#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

#include "device/module.hpp"

namespace plait::compiler {

class ProgramVariables {
 public:
  // Lays them out. Only the front end's whole output gives the layout that all kernels share.
  explicit ProgramVariables(llvm::Module& module);

  uint64_t bytes() const { return bytes_; }
  bool contains(const llvm::GlobalObject& object) const;

  // Adds a kernel that makes a buffer of zeros hold the first values, and then one that runs the
  // constructors. Each is left out if it has nothing to do. Returns whether there is any.
  bool add_initializers() const;

  // Keeps those of printf's `strings` that lie in the buffer until `move_to_buffer`, even if the
  // kernel does not name them: it may load a pointer to one.
  void keep_strings(llvm::ArrayRef<llvm::WeakVH> strings, const KernelInfo& kernel) const;

  // Replaces the variables in an inlined kernel by places in its parameter.
  void move_to_buffer(llvm::Function& function, const KernelInfo& kernel) const;

 private:
  struct Place {
    llvm::WeakVH variable;
    uint64_t offset = 0;
  };

  llvm::Module& module_;
  std::vector<Place> places_;
  uint64_t bytes_ = 0;
  uint64_t alignment_ = memory_alignment;
};

// Those of C++ objects at program scope, in the order in which they run.
std::vector<llvm::Function*> constructors_of(const llvm::Module& module);

}  // namespace plait::compiler
