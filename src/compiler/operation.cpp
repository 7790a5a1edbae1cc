#include "compiler/operation.hpp"

#include "compiler/build_cache.hpp"
#include "compiler/frontend/opencl/clang.hpp"
#include "compiler/passes/bitcode.hpp"
#include "compiler/passes/describe_module.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

void make_kernel(llvm::Function& function, const OperationSource& source) {
  function.setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  llvm::IRBuilder<> builder(function.getContext());
  llvm::SmallVector<llvm::Metadata*, 3> sides;
  for (const uint64_t side : source.local_size) {
    sides.push_back(llvm::ConstantAsMetadata::get(builder.getInt32(side)));
  }
  function.setMetadata("reqd_work_group_size", llvm::MDNode::get(function.getContext(), sides));
  if (source.is_vectorized_by_hand) function.addFnAttr(by_hand_attribute);
  for (auto [argument, writes] : llvm::zip_equal(function.args(), source.writes)) {
    if (argument.getType()->isPointerTy() && !writes) argument.addAttr(llvm::Attribute::ReadOnly);
  }
}

}  // namespace

Digest OperationSource::digest() const {
  Digest result = Digest()
                      .with("operation")
                      .with(text)
                      .with(object_bytes(local_size))
                      .with(is_vectorized_by_hand);
  for (const bool flag : writes) result = result.with(flag);
  return result;
}

std::shared_ptr<const Module> build_operation(const OperationSource& source,
                                              std::span<const SourceFile> headers) {
  const Digest key = source.digest();
  if (const std::optional<Built> found = find_build(key)) return found->module;

  Context context;
  const opencl::Translation translation = opencl::translate(
      context, {"operation.cpp", source.text}, {.language = opencl::Language::Cxx}, headers);
  llvm::Module& ir = *translation.ir;
  make_kernel(*ir.getFunction("operation"), source);
  const Built built{describe_module(ir, ModuleStage::Executable, "", write_bitcode(ir))};
  store_build(key, built, {});
  return built.module;
}

}  // namespace plait::compiler
