#include "compiler/cpu/object_files.hpp"

#include "base/in_parallel.hpp"
#include "compiler/ir/pass_runner.hpp"
#include "compiler/passes/bitcode.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

struct Share {
  SmallPtrSet<const GlobalValue*, 4> functions;
  size_t instructions = 0;
};

// The first share has the largest function.
std::vector<Share> share_out(const llvm::Module& module, size_t most_shares) {
  std::vector<std::pair<size_t, const Function*>> by_size;
  for (const Function& function : module) {
    if (!function.isDeclaration()) by_size.emplace_back(function.getInstructionCount(), &function);
  }
  std::ranges::sort(by_size, std::greater(), [](const auto& it) { return it.first; });
  std::vector<Share> shares(std::min(most_shares, by_size.size()));
  for (const auto& [instructions, function] : by_size) {
    Share& least = *std::ranges::min_element(shares, {}, &Share::instructions);
    least.functions.insert(function);
    least.instructions += instructions;
  }
  return shares;
}

// Object files are placed anywhere in memory, so what another defines is reached through a table.
void export_all(llvm::Module& module) {
  for (GlobalValue& value : module.global_values()) {
    if (value.isDeclaration()) continue;
    if (value.hasLocalLinkage()) value.setName("local." + value.getName());
    value.setLinkage(GlobalValue::ExternalLinkage);
    value.setVisibility(GlobalValue::DefaultVisibility);
    value.setDSOLocal(false);
  }
}

Bytes copy_share(const llvm::Module& module, const Share& share) {
  ValueToValueMapTy copies;
  return write_bitcode(*CloneModule(
      module, copies, [&](const GlobalValue* value) { return share.functions.contains(value); }));
}

Bytes emit(llvm::Module& module, TargetMachine& machine, const VectorUnit& unit,
           const std::string& name) {
  optimize_tiles(module, machine, unit, name);
  std::string object;
  PassRunner(module, name + ".native").run("codegen", [&] {
    object = emit_machine_code(module, machine, CodeGenFileType::ObjectFile);
  });
  Context::of(module.getContext()).throw_errors(ErrorKind::Internal);
  return {text_bytes(object).begin(), text_bytes(object).end()};
}

}  // namespace

std::vector<Bytes> emit_object_files(CompiledKernel& kernel, const Target& target) {
  llvm::Module& module = *kernel.module;
  const std::vector<Share> shares = share_out(module, target.compile_threads);
  if (shares.size() > 1) export_all(module);
  // A context serves one thread, so the other shares travel as bitcode.
  std::vector<Bytes> files(shares.size());
  for (size_t index = 1; index < shares.size(); ++index) {
    files[index] = copy_share(module, shares[index]);
  }
  for (Function& function : module) {
    if (!function.isDeclaration() && !shares.front().functions.contains(&function)) {
      function.deleteBody();
    }
  }
  for_each_in_parallel(shares.size(), shares.size(), [&](size_t index) {
    if (index == 0) {
      files[index] = emit(module, *kernel.machine, kernel.unit, kernel.name);
    } else {
      Context context;
      files[index] = emit(*read_bitcode(context, files[index]), *make_machine(target), kernel.unit,
                          fmt::format("{}.{}", kernel.name, index));
    }
  });
  return files;
}

}  // namespace plait::compiler::cpu
