// What the compiler tells a user about the code that it made of each source line.
#pragma once

#include <set>
#include <string>

#include <llvm/IR/Instruction.h>

namespace plait::compiler {

class Remarks {
 public:
  void add(const llvm::Instruction& place, std::string_view text);
  // A line for each, in the order of the source.
  std::string list() const;

 private:
  // The file, the line, the column and the text.
  std::set<std::tuple<std::string, unsigned, unsigned, std::string>> all_;
};

// Does nothing unless the instruction's Context has `remarks`.
void remark(const llvm::Instruction& place, std::string_view text);
// At the function's first access to memory, since its first arithmetic may have come from anywhere.
void remark(const llvm::Function& place, std::string_view text);

}  // namespace plait::compiler
