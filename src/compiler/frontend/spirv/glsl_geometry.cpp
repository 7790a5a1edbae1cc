#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/frontend/spirv/real.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

// A square matrix, column by column.
class Square {
 public:
  Square(llvm::IRBuilderBase& builder, Scalars scalars, size_t size)
      : builder_(builder), scalars_(std::move(scalars)), size_(size) {}

  // Minors that are computed twice are merged later.
  Real determinant() const {
    if (size_ == 1) return {builder_, scalars_.front()};
    Real sum = cofactor(0, 0) * at(0, 0);
    for (size_t row = 1; row < size_; ++row) sum = cofactor(0, row) * at(0, row) + sum;
    return sum;
  }

  Scalars inverse() const {
    const Real whole = determinant();
    const Real scale = whole.constant(1) / whole;
    Scalars result;
    for (size_t index = 0; index < scalars_.size(); ++index) {
      result.push_back(cofactor(index % size_, index / size_) * scale);
    }
    return result;
  }

 private:
  Real at(size_t column, size_t row) const { return {builder_, scalars_[column * size_ + row]}; }

  Real cofactor(size_t column, size_t row) const {
    Scalars rest;
    for (const auto [index, scalar] : llvm::enumerate(scalars_)) {
      if (index / size_ != column && index % size_ != row) rest.push_back(scalar);
    }
    const Real minor = Square(builder_, std::move(rest), size_ - 1).determinant();
    return (column + row) % 2 == 0 ? minor : -minor;
  }

  llvm::IRBuilderBase& builder_;
  Scalars scalars_;
  size_t size_;
};

Real dot_of(const Operation& operation, size_t first, size_t second) {
  return {operation.builder, dot(operation.builder, operation[first], operation[second])};
}

Real length(llvm::IRBuilderBase& builder, const Scalars& vector) {
  if (vector.size() == 1) return Real(builder, vector.front()).apply(llvm::Intrinsic::fabs);
  return Real(builder, dot(builder, vector, vector)).sqrt();
}

Scalars distance(const Operation& operation) {
  Scalars difference;
  for (const auto [x, y] : llvm::zip(operation[0], operation[1])) {
    difference.push_back(operation.builder.CreateFSub(x, y));
  }
  return {length(operation.builder, difference)};
}

Scalars cross(const Operation& operation) {
  const auto at = [&](size_t operand, size_t axis) {
    return Real(operation.builder, operation[operand][axis % 3]);
  };
  Scalars result;
  for (size_t axis = 0; axis < 3; ++axis) {
    const Real first = at(0, axis + 1) * at(1, axis + 2);
    result.push_back(first - at(0, axis + 2) * at(1, axis + 1));
  }
  return result;
}

Scalars refract(const Operation& operation) {
  const Real cosine = dot_of(operation, 0, 1);
  const Real ratio =
      cosine.with(operation.builder.CreateFPCast(operation[2][0], operation[0][0]->getType()));
  const Real one = cosine.constant(1);
  const Real zero = cosine.constant(0);
  const Real square = ratio * ratio;
  const Real k = one - square * (one - cosine * cosine);
  const Real root = k.sqrt();
  const Real bend = ratio * cosine + root;
  return operation.each([&](Scalar incident, Scalar normal) {
    const Real straight = ratio * k.with(incident);
    const Real bent = straight - bend * k.with(normal);
    return bent.or_if(k < zero, zero);
  });
}

}  // namespace

std::optional<Scalars> compute_geometry(uint32_t function, const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  switch (function) {
    case GLSLstd450Determinant:
      return Scalars{Square(builder, operation[0], operation.type_of(0).length).determinant()};
    case GLSLstd450MatrixInverse:
      return Square(builder, operation[0], operation.type.length).inverse();
    case GLSLstd450Length:
      return Scalars{length(builder, operation[0])};
    case GLSLstd450Distance:
      return distance(operation);
    case GLSLstd450Cross:
      return cross(operation);
    case GLSLstd450Normalize: {
      const Real scale = dot_of(operation, 0, 0).rsqrt();
      return operation.each([&](Scalar x) { return scale * scale.with(x); });
    }
    case GLSLstd450FaceForward: {
      const Real side = dot_of(operation, 1, 2);
      Scalar faces = side < side.constant(0);
      return operation.each(
          [&](Scalar normal) { return (-side.with(normal)).or_if(faces, side.with(normal)); });
    }
    case GLSLstd450Reflect: {
      const Real cosine = dot_of(operation, 0, 1);
      const Real twice = cosine + cosine;
      return operation.each([&](Scalar incident, Scalar normal) {
        return twice.with(incident) - twice * twice.with(normal);
      });
    }
    case GLSLstd450Refract:
      return refract(operation);
    default:
      return std::nullopt;
  }
}

}  // namespace plait::compiler::spirv
