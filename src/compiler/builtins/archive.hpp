// The built-in library as it is embedded: a 64-bit count, that many entries in the order of their
// hashes, and small bitcode modules, each with the overloads of one name.
#pragma once

#include <cstdint>
#include <string>

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/xxhash.h>

namespace plait::compiler {

struct ArchiveEntry {
  uint64_t symbol_hash;
  uint32_t module_offset;  // From the end of the entries.
  uint32_t module_size;
};

inline uint64_t hash_symbol(llvm::StringRef symbol) {
  return llvm::xxh3_64bits(symbol);
}

// "_Z3powff" is the name "pow" with the parameters "ff". Other symbols are all name.
struct MangledName {
  llvm::StringRef name;
  llvm::StringRef parameters;

  explicit MangledName(llvm::StringRef symbol) : name(symbol) {
    size_t length = 0;
    if (!symbol.consume_front("_Z") || symbol.consumeInteger(10, length)) return;
    name = symbol.take_front(length);
    parameters = symbol.substr(length);
  }

  // The symbol of a function with another name and the same parameters.
  std::string renamed(const std::string& other) const {
    return "_Z" + std::to_string(other.size()) + other + parameters.str();
  }
};

}  // namespace plait::compiler
