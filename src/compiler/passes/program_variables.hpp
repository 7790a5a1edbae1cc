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

  // Adds a kernel that makes a buffer of zeros hold the first values, and runs the constructors.
  // Returns null if zeros are all that is needed.
  llvm::Function* add_initializer() const;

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
};

// Those of C++ objects at program scope, in the order in which they run.
std::vector<llvm::Function*> constructors_of(const llvm::Module& module);

}  // namespace plait::compiler
