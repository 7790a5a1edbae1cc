#include "compiler/passes/check_executable.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "compiler/builtins/library.hpp"
#include "compiler/passes/kernel_ir.hpp"
#include "compiler/passes/lower_images.hpp"
#include "compiler/passes/lower_printf.hpp"

namespace plait::compiler {
namespace {

std::string source_name(const llvm::GlobalValue& value) {
  llvm::StringRef name = value.getName();
  name.consume_front("__clang_ocl_kern_imp_");
  return llvm::demangle(name);
}

std::string place_of(const llvm::Function& function) {
  const llvm::DISubprogram* source = function.getSubprogram();
  if (source == nullptr) return "";
  return fmt::format("{}:{}: ", source->getFilename().str(), source->getLine());
}

std::string place_of(const llvm::Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc();
  if (place == nullptr) return place_of(*instruction.getFunction());
  return fmt::format("{}:{}:{}: ", place->getFilename().str(), place->getLine(),
                     place->getColumn());
}

// Clang's own __builtin_expf and the like would end in calls to a C library.
bool needs_c_library(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call == nullptr) return instruction.getOpcode() == llvm::Instruction::FRem;
  constexpr auto ids = std::to_array<llvm::Intrinsic::ID>(
      {llvm::Intrinsic::acos,   llvm::Intrinsic::asin,  llvm::Intrinsic::atan,
       llvm::Intrinsic::atan2,  llvm::Intrinsic::cos,   llvm::Intrinsic::cosh,
       llvm::Intrinsic::exp,    llvm::Intrinsic::exp2,  llvm::Intrinsic::exp10,
       llvm::Intrinsic::frexp,  llvm::Intrinsic::ldexp, llvm::Intrinsic::log,
       llvm::Intrinsic::log2,   llvm::Intrinsic::log10, llvm::Intrinsic::modf,
       llvm::Intrinsic::pow,    llvm::Intrinsic::powi,  llvm::Intrinsic::sin,
       llvm::Intrinsic::sincos, llvm::Intrinsic::sinh,  llvm::Intrinsic::tan,
       llvm::Intrinsic::tanh});
  return llvm::is_contained(ids, call->getIntrinsicID());
}

class Checker {
 public:
  void check_kernel(llvm::Function& kernel) {
    for (const llvm::GlobalObject* object : reachable_from(kernel)) {
      if (llvm::isa<llvm::GlobalVariable>(object) && object->isDeclaration()) {
        report(kernel, "kernel '{}' uses the undefined variable '{}'", source_name(kernel),
               source_name(*object));
      }
    }
    check_function(kernel);
  }

  const std::string& log() const { return log_; }

 private:
  template <typename... Args>
  void report(const auto& where, fmt::format_string<Args...> format, Args&&... args) {
    log_ += place_of(where) + "error: " + fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  void check_function(const llvm::Function& function) {
    if (!checked_.insert(&function).second) return;
    callers_.insert(&function);
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (needs_c_library(instruction)) {
        report(instruction, "this __builtin function is not available; use OpenCL's own");
      } else if (array != nullptr && !array->isStaticAlloca()) {
        report(instruction, "private memory cannot be allocated at run time");
      } else if (call != nullptr && !call->isInlineAsm()) {
        check_call(*call);
      }
    }
    callers_.erase(&function);
  }

  void check_call(const llvm::CallBase& call) {
    const llvm::Function* callee = call.getCalledFunction();
    if (callee == nullptr) {
      report(call, "the call to '{}' does not match the function's definition",
             call.getCalledOperand()->getName().str());
    } else if (callers_.contains(callee)) {
      report(call, "the call to '{}' is recursive, which kernels cannot be", source_name(*callee));
    } else if (!callee->isDeclaration()) {
      check_function(*callee);
    } else if (callee->getIntrinsicID() == 0 && !is_printf(*callee) &&
               !is_builtin(callee->getName()) && !is_image_function(*callee)) {
      report(call, "call to the undefined function '{}'", source_name(*callee));
    }
  }

  llvm::SmallPtrSet<const llvm::Function*, 16> checked_;
  llvm::SmallPtrSet<const llvm::Function*, 16> callers_;
  std::string log_;
};

}  // namespace

void check_executable(llvm::Module& module) {
  Checker checker;
  for (llvm::Function& function : module) {
    if (is_kernel(function)) checker.check_kernel(function);
  }
  if (!checker.log().empty()) throw Error(ErrorKind::BuildFailed, checker.log());
}

}  // namespace plait::compiler
