// Variables, loads, stores and copies. Memory is laid out as OpenCL C does it.
#include "compiler/frontend/spirv/kernels/function.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

// Whether one load or store moves it. A Boolean is a byte.
bool is_one_access(const Type& type) {
  return type.kind == Type::Kind::Scalar ||
         (type.kind == Type::Kind::Vector && !type.scalar->isIntegerTy(1));
}

llvm::Type* stored_type(llvm::IRBuilderBase& builder, const Type& type) {
  if (!is_one_access(type)) return llvm::ArrayType::get(builder.getInt8Ty(), type.natural_size);
  return type.scalar->isIntegerTy(1) ? builder.getInt8Ty()
                                     : passed_type(builder.getContext(), type);
}

void for_each_access(llvm::IRBuilderBase& builder, const Type& type, Scalar address,
                     llvm::Align alignment,
                     llvm::function_ref<void(const Type&, Scalar, llvm::Align)> visit) {
  if (is_one_access(type)) return visit(type, address, alignment);
  for (uint64_t index = 0; type.scalar_count != 0 && index < type.part_count(); ++index) {
    const uint64_t offset = Layout{&type}.offset_of(index);
    for_each_access(builder, type.part(index),
                    builder.CreatePtrAdd(address, builder.getInt64(offset)),
                    llvm::commonAlignment(alignment, offset), visit);
  }
}

llvm::Align checked_alignment(uint64_t bytes) {
  if (!llvm::isPowerOf2_64(bytes)) malformed("an alignment is not a power of two");
  return llvm::Align(bytes);
}

struct Access {
  llvm::Align alignment;
  bool is_volatile = false;
  size_t end = 0;  // Of its operands.
};

Access read_access(const Instruction& instruction, size_t at, const Type& type) {
  Access access{llvm::Align(type.natural_alignment), false, at};
  if (at >= instruction.operands.size()) return access;
  const uint32_t mask = instruction[access.end++];
  access.is_volatile = (mask & spv::MemoryAccessVolatileMask) != 0;
  if ((mask & spv::MemoryAccessAlignedMask) != 0) {
    access.alignment = checked_alignment(std::max(instruction[access.end++], 1U));
  }
  return access;
}

void copy_memory(FunctionScope& scope, const Instruction& instruction) {
  const bool is_sized = instruction.opcode == spv::OpCopyMemorySized;
  const size_t first = is_sized ? 3 : 2;
  const Type& type = scope.pointee(instruction[0]);
  const Access to = read_access(instruction, first, type);
  // The source's operands follow the target's, unless they share one set.
  const Access from =
      read_access(instruction, to.end < instruction.operands.size() ? to.end : first,
                  scope.pointee(instruction[1]));
  Scalar size = is_sized ? scope.scalar(instruction[2]) : scope.builder.getInt64(type.natural_size);
  scope.builder.CreateMemMove(scope.scalar(instruction[0]), to.alignment,
                              scope.scalar(instruction[1]), from.alignment,
                              scope.builder.CreateZExt(size, scope.builder.getInt64Ty()),
                              to.is_volatile || from.is_volatile);
}

Scalar create_variable(FunctionScope& scope, const Instruction& variable) {
  const Type& type = scope.declarations.pointee(variable);
  llvm::AllocaInst* memory = allocate(scope.builder, type);
  memory->setAlignment(alignment_of(scope.declarations, variable));
  if (variable.operands.size() > 1) {
    store(scope.builder, type, scope.value(variable[1]).scalars, memory, memory->getAlign());
  }
  return memory;
}

Scalar cast_if_within(FunctionScope& scope, const Instruction& instruction) {
  llvm::Type* type = scope.declarations.type(instruction.type).scalar;
  const unsigned space = type->getPointerAddressSpace();
  const char* name = space == address_space::global  ? "__to_global"
                     : space == address_space::local ? "__to_local"
                                                     : "__to_private";
  return call_symbol(scope.builder, type, name, scope.scalar(instruction[0]));
}

// OpenCL C's flags for local and global memory are the low two bits, in the order of SPIR-V's.
Scalar semantics_for(FunctionScope& scope, Scalar pointer) {
  llvm::IRBuilderBase& builder = scope.builder;
  Scalar flags =
      call_library(builder, builder.getInt32Ty(), "get_fence", {{pointer, false, "PU3AS4v"}});
  return builder.CreateShl(flags, spv::MemorySemanticsWorkgroupMemoryShift);
}

}  // namespace

llvm::AllocaInst* allocate(llvm::IRBuilderBase& builder, const Type& type) {
  llvm::BasicBlock& first = builder.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::AllocaInst* memory =
      llvm::IRBuilder<>(&first, first.begin()).CreateAlloca(stored_type(builder, type));
  memory->setAlignment(llvm::Align(type.natural_alignment));
  return memory;
}

Scalars load(llvm::IRBuilderBase& builder, const Type& type, Scalar address, llvm::Align alignment,
             bool is_volatile) {
  Scalars scalars;
  scalars.reserve(zeros(type).size());  // That refuses a type that is too large.
  for_each_access(
      builder, type, address, alignment, [&](const Type& part, Scalar at, llvm::Align align) {
        Scalar loaded =
            builder.CreateAlignedLoad(stored_type(builder, part), at, align, is_volatile);
        scalars.append(from_vector(
            builder, part.scalar->isIntegerTy(1) ? builder.CreateIsNotNull(loaded) : loaded));
      });
  return scalars;
}

void store(llvm::IRBuilderBase& builder, const Type& type, llvm::ArrayRef<Scalar> scalars,
           Scalar address, llvm::Align alignment, bool is_volatile) {
  if (scalars.size() != type.scalar_count) malformed("a value does not fit where it is stored");
  for_each_access(builder, type, address, alignment,
                  [&](const Type& part, Scalar at, llvm::Align align) {
                    Scalar value = to_vector(builder, scalars.take_front(part.scalar_count));
                    if (part.scalar->isIntegerTy(1))
                      value = builder.CreateZExt(value, builder.getInt8Ty());
                    builder.CreateAlignedStore(value, at, align, is_volatile);
                    scalars = scalars.drop_front(part.scalar_count);
                  });
}

llvm::Align alignment_of(Declarations& declarations, const Instruction& variable) {
  const auto given = declarations.binary().decoration(variable.result, spv::DecorationAlignment);
  return std::max(checked_alignment(std::max(given.value_or(1), 1U)),
                  llvm::Align(declarations.pointee(variable).natural_alignment));
}

std::optional<Scalars> translate_memory(FunctionScope& scope, const Instruction& instruction) {
  switch (instruction.opcode) {
    case spv::OpVariable:
      return Scalars{create_variable(scope, instruction)};
    case spv::OpLoad: {
      const Type& type = scope.pointee(instruction[0]);
      const Access access = read_access(instruction, 1, type);
      return load(scope.builder, type, scope.scalar(instruction[0]), access.alignment,
                  access.is_volatile);
    }
    case spv::OpStore: {
      const Type& type = scope.pointee(instruction[0]);
      const Access access = read_access(instruction, 2, type);
      store(scope.builder, type, scope.value(instruction[1]).scalars, scope.scalar(instruction[0]),
            access.alignment, access.is_volatile);
      return Scalars{};
    }
    case spv::OpCopyMemory:
    case spv::OpCopyMemorySized:
      copy_memory(scope, instruction);
      return Scalars{};
    case spv::OpGenericCastToPtrExplicit:
      return Scalars{cast_if_within(scope, instruction)};
    case spv::OpGenericPtrMemSemantics:
      return Scalars{semantics_for(scope, scope.scalar(instruction[0]))};
    case spv::OpLifetimeStart:  // These are only hints.
    case spv::OpLifetimeStop:
    case spv::OpAssumeTrueKHR:
      return Scalars{};
    default:
      return std::nullopt;
  }
}

}  // namespace plait::compiler::spirv
