#include "compiler/builtins/library.hpp"

#include <llvm/Linker/Linker.h>

#include "compiler/builtins/archive.hpp"
#include "compiler/embed.hpp"
#include "compiler/passes/bitcode.hpp"
#include "compiler/passes/kernel_ir.hpp"

PLAIT_EMBED(builtin_archive)

namespace plait::compiler {
namespace {

// The bitcode that defines `symbol`, or nothing.
ByteView find_module(llvm::StringRef symbol) {
  const auto* count = reinterpret_cast<const uint64_t*>(builtin_archive().data());
  const std::span entries(reinterpret_cast<const ArchiveEntry*>(count + 1), *count);
  const uint64_t hash = hash_symbol(symbol);
  const auto entry = std::ranges::lower_bound(entries, hash, {}, &ArchiveEntry::symbol_hash);
  if (entry == entries.end() || entry->symbol_hash != hash) return {};
  return text_bytes(builtin_archive())
      .subspan(sizeof *count + entries.size_bytes() + entry->module_offset, entry->module_size);
}

// Beside `exp` the library may have `__relaxed_exp`, for calls that allow approximation, and beside
// `sqrt` it has `__rounded_sqrt`, for calls that allow no error.
llvm::StringRef accuracy_prefix(const llvm::CallInst& call) {
  const auto* operation = llvm::dyn_cast<llvm::FPMathOperator>(&call);
  if (operation == nullptr) return "";
  if (operation->hasApproxFunc() && operation->hasNoNaNs()) return "__relaxed_";
  return operation->getFPAccuracy() == 0 ? "__rounded_" : "";
}

void choose_accuracy(llvm::Module& module) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(module)) {
    const llvm::Function* callee = call->getCalledFunction();
    const llvm::StringRef prefix = accuracy_prefix(*call);
    if (callee == nullptr || !callee->isDeclaration() || prefix.empty()) continue;
    const MangledName mangled(callee->getName());
    const std::string symbol = mangled.renamed((prefix + mangled.name).str());
    if (is_builtin(symbol)) {
      call->setCalledFunction(module.getOrInsertFunction(symbol, callee->getFunctionType()));
    }
  }
}

// People write pow(x, 2) for x * x, which is as accurate. Only literals count: an exponent that one
// variant knows and another does not must give the same bits in both.
void expand_small_powers(llvm::Module& module) {
  namespace pattern = llvm::PatternMatch;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(module)) {
    const llvm::Function* callee = call->getCalledFunction();
    if (callee == nullptr || !callee->isDeclaration()) continue;
    const llvm::StringRef name = MangledName(callee->getName()).name;
    const bool is_power = name == "pow" || name == "pown" || name == "__relaxed_pow";
    if (!is_power || !is_builtin(callee->getName())) continue;
    const auto exponent_is = [&](int value) {
      return pattern::match(
          call->getArgOperand(1),
          pattern::m_CombineOr(pattern::m_SpecificFP(value), pattern::m_SpecificInt(value)));
    };
    if (!exponent_is(2) && !exponent_is(3)) continue;
    llvm::IRBuilder<> builder(call);
    llvm::Value* base = call->getArgOperand(0);
    llvm::Value* square = builder.CreateFMul(base, base);
    replace_and_erase(*call, exponent_is(2) ? square : builder.CreateFMul(square, base));
  }
}

ByteView next_needed_module(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration() || function.use_empty()) continue;
    if (const ByteView found = find_module(function.getName()); !found.empty()) return found;
  }
  return {};
}

void answer(llvm::Module& module, llvm::StringRef question, bool value) {
  llvm::Function* function = module.getFunction(question);
  if (function == nullptr) return;
  for (llvm::User* user : llvm::make_early_inc_range(function->users())) {
    replace_and_erase(*llvm::cast<llvm::CallInst>(user),
                      llvm::ConstantInt::getBool(module.getContext(), value));
  }
}

}  // namespace

bool is_builtin(llvm::StringRef symbol) {
  return !find_module(symbol).empty();
}

void link_builtins(llvm::Module& module, const TargetTraits& traits) {
  expand_small_powers(module);
  choose_accuracy(module);
  llvm::Linker linker(module);
  for (ByteView bitcode; !(bitcode = next_needed_module(module)).empty();) {
    if (linker.linkInModule(open_bitcode(module.getContext(), bitcode),
                            llvm::Linker::LinkOnlyNeeded)) {
      fail(ErrorKind::Internal, "The built-in library does not link.");
    }
  }
  answer(module, "__plait_is_nvptx", traits.is_nvptx);
}

}  // namespace plait::compiler
