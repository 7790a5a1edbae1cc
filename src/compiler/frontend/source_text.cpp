#include "compiler/frontend/source_text.hpp"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>

#include "base/error.hpp"

namespace plait::compiler {

std::string clean_source(std::string_view name, std::string_view text) {
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()})) {
    fail(ErrorKind::BuildFailed, "{}: error: the text is UTF-16; save it as UTF-8\n", name);
  }
  std::string clean;
  clean.reserve(text.size());
  for (llvm::StringRef rest = llvm::StringRef(text).rtrim('\0'); !rest.empty();) {
    const auto [before, after] = rest.split("\xEF\xBB\xBF");
    clean += before;
    rest = after;
  }
  return clean;
}

}  // namespace plait::compiler
