#include "base/error.hpp"
#include "compiler/frontend/spirv/declarations.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::spirv {
namespace {

using Kind = Type::Kind;

Type sized_scalar(llvm::Type* scalar, uint64_t size) {
  return {.kind = Kind::Scalar,
          .scalar = scalar,
          .scalar_count = 1,
          .natural_size = size,
          .natural_alignment = size};
}

// In a shader a Boolean takes a word in memory.
Type scalar_type(llvm::Type* scalar, bool is_signed = false) {
  const uint64_t size = scalar->isIntegerTy(1) ? 4 : scalar->getScalarSizeInBits() / 8;
  Type type = sized_scalar(scalar, size);
  type.is_signed = is_signed;
  return type;
}

unsigned address_space_of(uint32_t storage) {
  switch (storage) {
    case spv::StorageClassFunction:
    case spv::StorageClassInput:
      return address_space::private_memory;
    case spv::StorageClassCrossWorkgroup:
      return address_space::global;
    case spv::StorageClassUniformConstant:
      return address_space::constant;
    case spv::StorageClassWorkgroup:
      return address_space::local;
    case spv::StorageClassGeneric:
      return address_space::generic;
    default:
      unsupported(fmt::format("storage class {}", storage));
  }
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

// The types that differ from a shader's, or that only kernels have.
std::optional<Type> Declarations::make_kernel_type(const Instruction& declaration) {
  constexpr uint64_t handle_bytes = 8;
  llvm::LLVMContext& context = builder_.getContext();
  switch (declaration.opcode) {
    case spv::OpTypeBool:
      return sized_scalar(builder_.getInt1Ty(), 1);
    case spv::OpTypeVector: {
      Type vector = make_sequence(declaration, Kind::Vector, declaration[1]);
      vector.natural_size = vector.natural_alignment = llvm::PowerOf2Ceil(vector.natural_size);
      return vector;
    }
    case spv::OpTypePointer: {
      Type pointer =
          sized_scalar(builder_.getPtrTy(address_space_of(declaration[0])), handle_bytes);
      pointer.pointee = declaration[1];
      return pointer;
    }
    case spv::OpTypeOpaque:
      return Type{.kind = Kind::Struct};
    case spv::OpTypeEvent:  // A copy is done at once, so its event carries nothing.
      return sized_scalar(builder_.getInt64Ty(), handle_bytes);
    case spv::OpTypeSampler:
      return sized_scalar(llvm::TargetExtType::get(context, "spirv.Sampler"), handle_bytes);
    case spv::OpTypeImage: {
      const Words operands = declaration.operands.subspan(1);
      if (operands.size() != 7 || operands[3] != 0 ||
          (operands[0] > spv::Dim3D && operands[0] != spv::DimBuffer)) {
        unsupported("an image that OpenCL has no type for");
      }
      return sized_scalar(llvm::TargetExtType::get(context, "spirv.Image", builder_.getVoidTy(),
                                                   {operands.data(), operands.size()}),
                          handle_bytes);
    }
    case spv::OpTypeSampledImage: {
      static constexpr Id unused_id = 0;
      const Type& sampler =
          types_.try_emplace(unused_id, make_type({.opcode = spv::OpTypeSampler})).first->second;
      return Type{.kind = Kind::Struct,
                  .members = {{&type(declaration[0])}, {&sampler, handle_bytes, 1}},
                  .scalar_count = 2,
                  .natural_size = 2 * handle_bytes,
                  .natural_alignment = handle_bytes};
    }
    default:
      return std::nullopt;
  }
}

Type Declarations::make_type(const Instruction& declaration) {
  if (binary_.has_kernels()) {
    if (std::optional<Type> made = make_kernel_type(declaration)) return *std::move(made);
  }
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
  const bool is_packed = binary_.decoration(declaration.result, spv::DecorationCPacked).has_value();
  for (const Id id : declaration.operands) {
    const auto decoration = [&](spv::Decoration which) {
      return binary_.decoration(declaration.result, which, made.members.size());
    };
    const Type& member = type(id);
    const uint64_t alignment = is_packed ? 1 : member.natural_alignment;
    const uint64_t offset = align_saturating(made.natural_size, alignment);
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
    made.natural_alignment = std::max(made.natural_alignment, alignment);
  }
  made.natural_size = align_saturating(made.natural_size, made.natural_alignment);
  return made;
}

}  // namespace plait::compiler::spirv
