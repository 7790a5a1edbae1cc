#include "compiler/passes/bitcode.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>

namespace plait::compiler {

Bytes write_bitcode(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::WriteBitcodeToFile(module, stream);
  const ByteView bytes = text_bytes(text);
  return {bytes.begin(), bytes.end()};
}

std::unique_ptr<llvm::Module> read_bitcode(llvm::LLVMContext& context, ByteView bitcode) {
  return value_or_fail(llvm::parseBitcodeFile({as_text(bitcode), "program"}, context),
                       ErrorKind::InvalidBinary, "read the program's bitcode");
}

std::unique_ptr<llvm::Module> open_bitcode(llvm::LLVMContext& context, ByteView bitcode) {
  return value_or_fail(llvm::getLazyBitcodeModule({as_text(bitcode), "program"}, context),
                       ErrorKind::InvalidBinary, "read the program's bitcode");
}

}  // namespace plait::compiler
