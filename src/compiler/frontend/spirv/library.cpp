#include "compiler/frontend/spirv/library.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/Regex.h>

#include "base/error.hpp"
#include "compiler/builtins/library.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::spirv {
namespace {

// GLSL writes %ul where C has %lu, and has no need to end the line.
std::string to_c_format(std::string_view format) {
  static const llvm::Regex long_unsigned("^(([^%]|%%|%[^%])*%[0-9]*(v[234])?)ul");
  std::string text(format);
  while (long_unsigned.match(text)) text = long_unsigned.sub("\\1lu", text);
  return text.ends_with('\n') ? text : text + '\n';
}

}  // namespace

std::string mangle(llvm::Type* type, bool is_signed) {
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    return fmt::format("Dv{}_{}", vector->getNumElements(),
                       mangle(vector->getElementType(), is_signed));
  }
  if (type->isPointerTy()) return "PU3AS1v";
  if (type->isFloatingPointTy()) return type->isHalfTy() ? "Dh" : type->isFloatTy() ? "f" : "d";
  return {
      (is_signed ? "csil" : "htjm")[llvm::Log2_32_Ceil(divide_up(type->getIntegerBitWidth(), 8))]};
}

llvm::Value* call_symbol(llvm::IRBuilderBase& builder, llvm::Type* result,
                         const std::string& symbol, llvm::ArrayRef<llvm::Value*> arguments) {
  auto* type = llvm::FunctionType::get(
      result, llvm::map_to_vector(arguments, std::mem_fn(&llvm::Value::getType)), false);
  auto* callee = llvm::dyn_cast<llvm::Function>(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(symbol, type).getCallee());
  if (callee == nullptr || callee->getFunctionType() != type) {
    malformed(fmt::format("the built-in function {} is used with two types", symbol));
  }
  callee->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  llvm::CallInst* call = builder.CreateCall(callee, arguments);
  call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return call;
}

llvm::Value* call_library(llvm::IRBuilderBase& builder, llvm::Type* result, std::string_view name,
                          llvm::ArrayRef<LibraryArgument> arguments) {
  std::string symbol = fmt::format("_Z{}{}{}", name.size(), name, arguments.empty() ? "v" : "");
  llvm::SmallVector<llvm::Value*> values;
  bool has_vector = false;
  for (const auto& [value, is_signed, mangled] : arguments) {
    const bool repeats = value->getType()->isVectorTy() && std::exchange(has_vector, true);
    symbol += !mangled.empty() ? mangled : repeats ? "S_" : mangle(value->getType(), is_signed);
    values.push_back(value);
  }
  if (!is_builtin(symbol)) unsupported(fmt::format("the function {} on these types", name));
  return call_symbol(builder, result, symbol, values);
}

void emit_print(std::string_view format, const Operation& arguments) {
  llvm::IRBuilderBase& builder = arguments.builder;
  llvm::SmallVector<llvm::Value*> values{
      builder.CreateGlobalString(to_c_format(format), "format", address_space::constant)};
  for (size_t index = 0; index < arguments.words.size(); ++index) {
    const Type& type = arguments.type_of(index);
    if (type.scalar == nullptr || type.kind > Type::Kind::Vector) {
      unsupported("debugPrintfEXT of more than a scalar or a vector");
    }
    llvm::Value* value = to_vector(builder, arguments[index]);
    if (type.scalar->isIntegerTy()) {
      value =
          builder.CreateIntCast(value, value->getType()->getWithNewBitWidth(64), type.is_signed);
    }
    values.push_back(value);
  }
  auto* type = llvm::FunctionType::get(builder.getInt32Ty(), {values.front()->getType()}, true);
  builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction("printf", type),
                     values);
}

}  // namespace plait::compiler::spirv
