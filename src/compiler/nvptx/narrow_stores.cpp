#include "compiler/nvptx/narrow_stores.hpp"

#include <fmt/ranges.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace plait::compiler::nvptx {
namespace {

// By the names that LLVM gives. Zero for anything else.
unsigned register_bits(llvm::StringRef operand) {
  const llvm::StringRef kind = operand.rtrim("0123456789");
  if (kind == "%rd") return 64;
  if (kind == "%r") return 32;
  return kind == "%rs" ? 16 : 0;
}

std::string mended(llvm::StringRef line) {
  // All before the values, the bits of each, and the values.
  static const llvm::Regex store(R"(^(.st\.[^ ]*\.[bus](8|16|32) .*\], \{?)([^;}]*))");
  llvm::SmallVector<llvm::StringRef, 4> parts;
  if (!line.starts_with("\tst.") || !store.match(line, &parts)) return line.str();
  const unsigned stored_bits = std::stoi(parts[2].str());
  std::string conversions;
  std::vector<std::string> values;
  for (const llvm::StringRef value : llvm::split(parts[3], ", ")) {
    const unsigned from = register_bits(value);
    values.push_back(from > stored_bits ? fmt::format("%bits{}", values.size()) : value.str());
    if (from <= stored_bits) continue;
    conversions += fmt::format(".reg .b{0} {1}; cvt.u{0}.u{2} {1}, {3}; ", from == 32 ? 16 : 32,
                               values.back(), from, value.str());
  }
  if (conversions.empty()) return line.str();
  const auto [ending, rest] = line.substr(parts[0].size()).split(';');
  return fmt::format("\t{{ {}\n{}{}{}; }}{}", conversions, parts[1].str(), fmt::join(values, ", "),
                     ending.str(), rest.str());
}

}  // namespace

std::string mend_narrow_stores(std::string_view ptx) {
  return llvm::join(llvm::map_to_vector(llvm::split(ptx, '\n'), mended), "\n");
}

}  // namespace plait::compiler::nvptx
