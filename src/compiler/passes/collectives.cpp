#include "compiler/passes/collectives.hpp"

#include "compiler/builtins/archive.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {

bool is_collective(const llvm::Function& function) {
  const llvm::StringRef name = MangledName(function.getName()).name;
  return function.isDeclaration() && name.starts_with("work_group_") &&
         name != "work_group_barrier";
}

// A GPU needs a value for each sub-group of its largest group, and a CPU only one.
uint64_t collective_bytes(const KernelInfo& kernel) {
  constexpr uint64_t largest_gpu_group = 1024;
  return largest_gpu_group / kernel.sub_group_size(true) * sizeof(uint64_t);
}

void give_collectives_memory(llvm::Module& module, const KernelInfo& kernel) {
  llvm::Function* request = module.getFunction("__plait_collective_memory");
  if (request == nullptr) return;
  auto* type =
      llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), collective_bytes(kernel));
  auto* memory = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::ExternalLinkage,
                                          llvm::UndefValue::get(type), "collective", nullptr, {},
                                          address_space::local);
  memory->setAlignment(llvm::Align(sizeof(uint64_t)));
  for (llvm::User* user : llvm::make_early_inc_range(request->users())) {
    replace_and_erase(*llvm::cast<llvm::CallInst>(user), memory);
  }
}

}  // namespace plait::compiler
