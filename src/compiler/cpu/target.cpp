#include "compiler/cpu/target.hpp"

#include <bit>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/TargetParser/Host.h>

#include "base/error.hpp"
#include "base/options.hpp"
#include "compiler/ir/machine_code.hpp"

namespace plait::compiler::cpu {
namespace {

// All that the compiler knows of x86 in particular.
VectorUnit describe_x86(const llvm::MCSubtargetInfo& processor) {
  const bool avx512 = processor.checkFeatures("+avx512f,+avx512bw,+avx512dq,+avx512vl");
  const unsigned narrow_bytes = processor.checkFeatures("+avx2") ? 32 : 16;
  return {.register_bytes = avx512 ? 64 : narrow_bytes,
          .registers = avx512 ? 32U : 16U,
          .has_fma = processor.checkFeatures("+fma"),
          .has_mask_registers = avx512,
          .has_fast_gather = processor.checkFeatures("+avx2,+fast-gather"),
          .permutes_words = processor.checkFeatures("+avx2")};
}

}  // namespace

llvm::Value* permute_words(llvm::IRBuilderBase& builder, llvm::Value* low, llvm::Value* high,
                           llvm::Value* places) {
  namespace intrinsic = llvm::Intrinsic;
  if (llvm::cast<llvm::FixedVectorType>(places->getType())->getNumElements() == 16) {
    return builder.CreateIntrinsic(intrinsic::x86_avx512_vpermi2var_d_512, {}, {low, places, high});
  }
  llvm::Value* from_low = builder.CreateIntrinsic(intrinsic::x86_avx2_permd, {}, {low, places});
  llvm::Value* from_high = builder.CreateIntrinsic(intrinsic::x86_avx2_permd, {}, {high, places});
  return builder.CreateSelect(builder.CreateIsNeg(builder.CreateShl(places, 28)), from_high,
                              from_low);
}

Target Target::host() {
  const uint64_t lanes = options().cpu_lanes;
  if (lanes > max_lanes || std::popcount(lanes) > 1) {
    fail(ErrorKind::InvalidArgument, "PLAIT_CPU_LANES is {}, but must be a power of two up to {}.",
         lanes, max_lanes);
  }
  std::vector<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  }
  // Sorted, because they key the cache. That also lets absences override what others imply.
  llvm::sort(features);
  return {.processor = llvm::sys::getHostCPUName().str(),
          .features = llvm::join(features, ","),
          .lanes = static_cast<unsigned>(lanes)};
}

bool Target::can_run(const Target& other) const {
  const auto machine =
      make_target_machine(llvm::sys::getProcessTriple(), other.processor, other.features);
  return llvm::none_of(llvm::split(features, ','), [&](llvm::StringRef feature) {
    return feature.consume_front("-") &&
           machine->getMCSubtargetInfo()->checkFeatures(("+" + feature).str());
  });
}

VectorUnit Target::vector_unit() const {
  const auto machine = make_target_machine(llvm::sys::getProcessTriple(), processor, features);
  if (machine->getTargetTriple().isX86()) return describe_x86(*machine->getMCSubtargetInfo());
  return {.registers = 32};
}

}  // namespace plait::compiler::cpu
