#include "compiler/ir/remarks.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/ir/context.hpp"

namespace plait::compiler {
namespace {

bool has_line(const llvm::Instruction& instruction) {
  return instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0;
}

// One that was moved or merged has lost its line, and those that use it are the next best.
const llvm::DILocation* location_of(const llvm::Instruction& instruction) {
  if (has_line(instruction)) return instruction.getDebugLoc();
  const auto users = llvm::map_range(instruction.users(), llvm::CastTo<llvm::Instruction>);
  const auto user = llvm::find_if(users, [](const auto* it) { return has_line(*it); });
  return user != users.end() ? (*user)->getDebugLoc().get() : nullptr;
}

}  // namespace

void Remarks::add(const llvm::Instruction& place, std::string_view text) {
  if (const llvm::DILocation* location = location_of(place)) {
    all_.emplace(location->getFilename(), location->getLine(), location->getColumn(), text);
  } else {
    all_.emplace("", 0, 0, text);
  }
}

std::string Remarks::list() const {
  std::string lines;
  for (const auto& [file, line, column, text] : all_) {
    if (line != 0) lines += fmt::format("{}:{}:{}: ", file, line, column);
    lines += fmt::format("remark: {}\n", text);
  }
  return lines;
}

void remark(const llvm::Instruction& place, std::string_view text) {
  if (Remarks* remarks = Context::of(place.getContext()).remarks) remarks->add(place, text);
}

void remark(const llvm::Function& place, std::string_view text) {
  if (Context::of(place.getContext()).remarks == nullptr) return;
  const auto all = llvm::instructions(place);
  const auto first = llvm::find_if(
      all, [](const llvm::Instruction& it) { return it.mayReadOrWriteMemory() && has_line(it); });
  remark(first != all.end() ? *first : *all.begin(), text);
}

}  // namespace plait::compiler
