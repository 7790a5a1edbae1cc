#include "compiler/frontend/spirv/declarations.hpp"

namespace plait::compiler::spirv {
namespace {

using Kind = Type::Kind;

// A Boolean takes a word in memory.
Type scalar_type(llvm::Type* scalar, bool is_signed = false) {
  const uint64_t size = scalar->isIntegerTy(1) ? 4 : scalar->getScalarSizeInBits() / 8;
  return {.kind = Kind::Scalar,
          .scalar = scalar,
          .is_signed = is_signed,
          .scalar_count = 1,
          .natural_size = size,
          .natural_alignment = size};
}

uint64_t align_saturating(uint64_t size, uint64_t alignment) {
  return std::max(size, llvm::alignTo(size, alignment));
}

}  // namespace

const Type& Declarations::type(Id id) {
  if (const auto known = types_.find(id); known != types_.end()) return known->second;
  return types_.emplace(id, make_type(binary_[id])).first->second;
}

const Type& Declarations::pointee(const Instruction& pointer) {
  return type(type(pointer.type).pointee);
}

Type Declarations::make_type(const Instruction& declaration) {
  switch (declaration.opcode) {
    case spv::OpTypeVoid:
      return {};
    case spv::OpTypeBool:
      return scalar_type(builder_.getInt1Ty());
    case spv::OpTypeInt:
      return scalar_type(builder_.getIntNTy(declaration[0]), declaration[1] != 0);
    case spv::OpTypeFloat:
      return scalar_type(declaration[0] == 16   ? builder_.getHalfTy()
                         : declaration[0] == 32 ? builder_.getFloatTy()
                                                : builder_.getDoubleTy());
    case spv::OpTypeVector:
      return make_sequence(declaration, Kind::Vector, declaration[1]);
    case spv::OpTypeMatrix:
      return make_sequence(declaration, Kind::Matrix, declaration[1]);
    case spv::OpTypeArray:
      // A specialization may leave no elements in an array that it has no use for.
      return make_sequence(declaration, Kind::Array,
                           std::max<uint64_t>(integer(declaration[1]), 1));
    case spv::OpTypeRuntimeArray:
      return make_sequence(declaration, Kind::Array, 0);
    case spv::OpTypeStruct:
      return make_struct(declaration);
    case spv::OpTypePointer: {
      const bool is_address = declaration[0] == spv::StorageClassPhysicalStorageBuffer;
      Type pointer = is_address ? scalar_type(builder_.getInt64Ty()) : Type{.kind = Kind::Handle};
      pointer.pointee = declaration[1];
      pointer.array_stride =
          binary_.decoration(declaration.result, spv::DecorationArrayStride).value_or(0);
      return pointer;
    }
    case spv::OpTypeImage:
      return {.kind = Kind::Handle};
    default:
      unsupported("the type " + name_of(declaration.opcode));
  }
}

Type Declarations::make_sequence(const Instruction& declaration, Kind kind, uint64_t length) {
  const Type& element = type(declaration[0]);
  const uint64_t size = llvm::SaturatingMultiply(element.natural_size, length);
  const bool is_wide = kind == Kind::Vector && llvm::isPowerOf2_64(size);
  return {.kind = kind,
          .scalar = element.scalar,
          .is_signed = element.is_signed,
          .element = &element,
          .length = length,
          .array_stride =
              binary_.decoration(declaration.result, spv::DecorationArrayStride).value_or(0),
          .scalar_count = llvm::SaturatingMultiply(element.scalar_count, length),
          .natural_size = size,
          .natural_alignment = is_wide ? std::min<uint64_t>(size, 16) : element.natural_alignment};
}

Type Declarations::make_struct(const Instruction& declaration) {
  Type made{.kind = Kind::Struct};
  for (const Id id : declaration.operands) {
    const auto decoration = [&](spv::Decoration which) {
      return binary_.decoration(declaration.result, which, made.members.size());
    };
    const Type& member = type(id);
    const uint64_t offset = align_saturating(made.natural_size, member.natural_alignment);
    const std::optional<uint32_t> matrix_stride = decoration(spv::DecorationMatrixStride);
    made.members.push_back({.type = &member,
                            .natural_offset = offset,
                            .first_scalar = made.scalar_count,
                            .offset = decoration(spv::DecorationOffset).value_or(0),
                            .matrix_stride = matrix_stride.value_or(0),
                            .is_row_major = matrix_stride && decoration(spv::DecorationRowMajor),
                            .is_coherent = decoration(spv::DecorationCoherent) ||
                                           decoration(spv::DecorationVolatile)});
    made.scalar_count = llvm::SaturatingAdd(made.scalar_count, member.scalar_count);
    made.natural_size = llvm::SaturatingAdd(offset, member.natural_size);
    made.natural_alignment = std::max(made.natural_alignment, member.natural_alignment);
  }
  made.natural_size = align_saturating(made.natural_size, made.natural_alignment);
  return made;
}

}  // namespace plait::compiler::spirv
