#include "compiler/frontend/opencl/target_info.hpp"

#include <clang/Basic/TargetInfo.h>

namespace plait::compiler::opencl {
namespace {

// Clang's SPIR target is not in its public headers, so this copies its data and forwards to it.
class SpirWithPtx final : public clang::TargetInfo {
 public:
  explicit SpirWithPtx(clang::TargetInfo& spir) : TargetInfo(spir), spir_(&spir) {}

  bool validateAsmConstraint(const char*& name, ConstraintInfo& info) const override {
    if (!llvm::StringRef("bchrlqfd").contains(*name)) return false;
    info.setAllowsRegister();
    return true;
  }
  std::string_view getClobbers() const override { return ""; }
  llvm::ArrayRef<const char*> getGCCRegNames() const override { return {}; }
  llvm::ArrayRef<GCCRegAlias> getGCCRegAliases() const override { return {}; }

  void getTargetDefines(const clang::LangOptions& options,
                        clang::MacroBuilder& builder) const override {
    spir_->getTargetDefines(options, builder);
  }
  llvm::SmallVector<clang::Builtin::InfosShard> getTargetBuiltins() const override { return {}; }
  BuiltinVaListKind getBuiltinVaListKind() const override { return spir_->getBuiltinVaListKind(); }
  clang::CallingConv getDefaultCallingConv() const override {
    return spir_->getDefaultCallingConv();
  }
  CallingConvCheckResult checkCallingConvention(clang::CallingConv convention) const override {
    return spir_->checkCallingConvention(convention);
  }
  bool useFP16ConversionIntrinsics() const override { return false; }
  bool hasInt128Type() const override { return false; }

 private:
  llvm::IntrusiveRefCntPtr<clang::TargetInfo> spir_;
};

}  // namespace

clang::TargetInfo* with_ptx_constraints(clang::TargetInfo& spir) {
  return new SpirWithPtx(spir);
}

}  // namespace plait::compiler::opencl
