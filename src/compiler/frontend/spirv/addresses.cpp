// Arithmetic on the pointers of kernels, which are plain addresses. The validator does not look
// inside constants, so the types are checked here.
#include "compiler/frontend/spirv/declarations.hpp"
#include "compiler/frontend/spirv/operation.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

Scalar operand(const Operation& operation, size_t index, bool is_pointer) {
  const Scalars& scalars = operation[index];
  if (scalars.size() != 1 ||
      !(is_pointer ? scalars[0]->getType()->isPointerTy() : scalars[0]->getType()->isIntegerTy())) {
    malformed("an operand of " + name_of(operation.opcode) + " has the wrong type");
  }
  return scalars[0];
}

Scalar pointer_at(const Operation& operation, size_t index) {
  return operand(operation, index, true);
}

llvm::Type* result_type(const Operation& operation, bool is_pointer) {
  const Type& type = operation.type;
  if (type.kind != Type::Kind::Scalar ||
      !(is_pointer ? type.scalar->isPointerTy() : type.scalar->isIntegerTy())) {
    malformed("the result of " + name_of(operation.opcode) + " has the wrong type");
  }
  return type.scalar;
}

Scalar address_at(const Operation& operation, size_t index) {
  return operation.builder.CreatePtrToInt(pointer_at(operation, index),
                                          operation.builder.getInt64Ty());
}

Scalar follow_chain(Declarations& declarations, const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  const bool steps = operation.opcode == spv::OpPtrAccessChain ||
                     operation.opcode == spv::OpInBoundsPtrAccessChain;
  const bool is_in_bounds = operation.opcode == spv::OpInBoundsAccessChain ||
                            operation.opcode == spv::OpInBoundsPtrAccessChain;
  Scalar address = pointer_at(operation, 0);
  const auto advance = [&](Scalar index, uint64_t stride) {
    address = builder.CreateGEP(
        llvm::ArrayType::get(builder.getInt8Ty(), stride), address, index, "",
        is_in_bounds ? llvm::GEPNoWrapFlags::inBounds() : llvm::GEPNoWrapFlags::none());
  };
  const Type* type = &declarations.type(operation.type_of(0).pointee);
  for (size_t at = 1; at < operation.words.size(); ++at) {
    Scalar index = operand(operation, at, false);
    if (at == 1 && steps) {
      advance(index, type->natural_size);
    } else if (type->element != nullptr) {
      type = type->element;
      advance(index, type->natural_size);
    } else {
      const uint64_t member = declarations.integer(operation.literal(at));
      const Type& part = type->part(member);
      advance(builder.getInt64(type->members[member].natural_offset), 1);
      type = &part;
    }
  }
  return address;
}

std::optional<Scalars> cast_bits(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  const bool from_pointer = operation.type_of(0).pointee != 0;
  if (operation.type.pointee != 0 && from_pointer) {
    return Scalars{builder.CreateAddrSpaceCast(pointer_at(operation, 0), operation.type.scalar)};
  }
  if (operation.type.pointee == 0 && !from_pointer) return std::nullopt;
  const Type& integers = from_pointer ? operation.type : operation.type_of(0);
  if (integers.kind > Type::Kind::Vector || integers.natural_size != sizeof(uint64_t) ||
      !integers.scalar->isIntegerTy()) {
    malformed("OpBitcast changes a pointer to other than 64 bits of integers");
  }
  if (from_pointer) return reinterpret(builder, address_at(operation, 0), integers.scalar);
  return Scalars{builder.CreateIntToPtr(reinterpret(builder, operation[0], builder.getInt64Ty())[0],
                                        operation.type.scalar)};
}

}  // namespace

std::optional<Scalars> compute_address(Declarations& declarations, const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  const auto pointee_bytes = [&] {
    pointer_at(operation, 0);
    return declarations.type(operation.type_of(0).pointee).natural_size;
  };
  switch (operation.opcode) {
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain:
      return Scalars{follow_chain(declarations, operation)};
    case spv::OpPtrCastToGeneric:
    case spv::OpGenericCastToPtr:
      return Scalars{
          builder.CreateAddrSpaceCast(pointer_at(operation, 0), result_type(operation, true))};
    case spv::OpConvertPtrToU:
      return Scalars{
          builder.CreatePtrToInt(pointer_at(operation, 0), result_type(operation, false))};
    case spv::OpConvertUToPtr:
      return Scalars{
          builder.CreateIntToPtr(operand(operation, 0, false), result_type(operation, true))};
    case spv::OpBitcast:
      return cast_bits(operation);
    case spv::OpPtrEqual:
      return Scalars{builder.CreateICmpEQ(address_at(operation, 0), address_at(operation, 1))};
    case spv::OpPtrNotEqual:
      return Scalars{builder.CreateICmpNE(address_at(operation, 0), address_at(operation, 1))};
    case spv::OpPtrDiff: {
      Scalar bytes = builder.CreateSub(address_at(operation, 0), address_at(operation, 1));
      return Scalars{
          builder.CreateSExtOrTrunc(builder.CreateSDiv(bytes, builder.getInt64(pointee_bytes())),
                                    result_type(operation, false))};
    }
    case spv::OpSizeOf:
      return Scalars{llvm::ConstantInt::get(result_type(operation, false), pointee_bytes())};
    default:
      return std::nullopt;
  }
}

}  // namespace plait::compiler::spirv
