// A floating-point value with operators that emit code, so that a formula reads as one.
#pragma once

#include "compiler/frontend/spirv/library.hpp"

namespace plait::compiler::spirv {

class Real {
 public:
  Real(llvm::IRBuilderBase& builder, llvm::Value* value) : builder_(&builder), value_(value) {}

  operator llvm::Value*() const { return value_; }

  // Of the same type.
  Real with(llvm::Value* value) const { return {*builder_, value}; }
  Real constant(double number) const {
    return with(llvm::ConstantFP::get(value_->getType(), number));
  }

  Real operator-() const { return with(builder_->CreateFNeg(value_)); }
  Real operator+(Real other) const { return with(builder_->CreateFAdd(value_, other)); }
  Real operator-(Real other) const { return with(builder_->CreateFSub(value_, other)); }
  Real operator*(Real other) const { return with(builder_->CreateFMul(value_, other)); }
  Real operator/(Real other) const { return with(divide(*builder_, value_, other)); }
  llvm::Value* operator<(Real other) const { return builder_->CreateFCmpOLT(value_, other); }

  Real apply(llvm::Intrinsic::ID intrinsic) const {
    return with(builder_->CreateUnaryIntrinsic(intrinsic, value_));
  }
  Real call(std::string_view name) const {
    return with(call_library(*builder_, value_->getType(), name, {{value_}}));
  }
  Real call(std::string_view name, llvm::Value* other) const {
    return with(call_library(*builder_, value_->getType(), name, {{value_}, {other, true}}));
  }

  Real or_if(llvm::Value* condition, Real other) const {
    return with(builder_->CreateSelect(condition, other, value_));
  }
  Real clamp(double low, double high) const {
    return call("max", constant(low)).call("min", constant(high));
  }

  Real sqrt() const { return is_float() ? call("native_sqrt") : apply(llvm::Intrinsic::sqrt); }
  Real rsqrt() const { return is_float() ? call("native_rsqrt") : constant(1) / sqrt(); }

 private:
  bool is_float() const { return value_->getType()->isFloatTy(); }

  llvm::IRBuilderBase* builder_;
  llvm::Value* value_;
};

// The functions of GLSL.std.450 that work on whole vectors and matrices, or else nothing.
std::optional<Scalars> compute_geometry(uint32_t function, const Operation& operation);

}  // namespace plait::compiler::spirv
