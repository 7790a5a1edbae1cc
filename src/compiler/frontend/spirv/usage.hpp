// What the entry point and the functions that it calls do with each variable.
#pragma once

#include "compiler/frontend/spirv/binary.hpp"

namespace plait::compiler::spirv {

struct Usage {
  // Each variable that is mentioned, with the instructions that may write to it.
  std::map<Id, llvm::SmallVector<const Instruction*, 2>> writers;
  // The access chains that lead to a float which is loaded and made an integer at once.
  std::vector<const Instruction*> floats_as_integers;
  bool prints = false;
};

Usage find_usage(const Binary& binary);

}  // namespace plait::compiler::spirv
