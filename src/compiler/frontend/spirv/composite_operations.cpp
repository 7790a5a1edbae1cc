// Operations that only move scalars around.
#include "compiler/frontend/spirv/operation.hpp"

namespace plait::compiler::spirv {
namespace {

using Scalar = llvm::Value*;

struct Slice {
  uint64_t first = 0;
  uint64_t count = 0;
};

Slice locate(const Type& whole, Words indices) {
  const Type* type = &whole;
  uint64_t first = 0;
  for (const uint32_t index : indices) {
    first += type->first_scalar(index);
    type = &type->part(index);
  }
  return {first, type->scalar_count};
}

Scalars insert(const Operation& operation) {
  Scalars result = operation[1];
  const Slice slice = locate(operation.type_of(1), operation.words.subspan(2));
  if (operation[0].size() != slice.count) malformed("OpCompositeInsert has the wrong object");
  llvm::copy(operation[0], result.begin() + slice.first);
  return result;
}

Scalars shuffle(const Operation& operation) {
  Scalars both = operation[0];
  both.append(operation[1]);
  Scalars result;
  for (const uint32_t index : operation.words.subspan(2)) {
    result.push_back(both[index < both.size() ? index : 0]);
  }
  return result;
}

Scalar is_index(llvm::IRBuilderBase& builder, Scalar index, uint64_t at) {
  return builder.CreateICmpEQ(index, llvm::ConstantInt::get(index->getType(), at));
}

Scalars extract_dynamic(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalar result = operation[0].back();
  for (const auto [at, component] : llvm::enumerate(llvm::drop_end(operation[0]))) {
    result = builder.CreateSelect(is_index(builder, operation[1][0], at), component, result);
  }
  return {result};
}

Scalars insert_dynamic(const Operation& operation) {
  llvm::IRBuilderBase& builder = operation.builder;
  Scalars result = operation[0];
  for (auto [at, component] : llvm::enumerate(result)) {
    component =
        builder.CreateSelect(is_index(builder, operation[2][0], at), operation[1][0], component);
  }
  return result;
}

}  // namespace

std::optional<Scalars> compute_composite(const Operation& operation) {
  switch (operation.opcode) {
    case spv::OpCopyObject:
    case spv::OpCopyLogical:
      return operation[0];
    case spv::OpBitcast:
      return reinterpret(operation.builder, operation[0], operation.type.scalar);
    case spv::OpSelect:
      return operation.each([&](Scalar condition, Scalar yes, Scalar no) {
        return operation.builder.CreateSelect(condition, yes, no);
      });
    case spv::OpCompositeConstruct: {
      Scalars result;
      for (size_t index = 0; index < operation.words.size(); ++index)
        result.append(operation[index]);
      return result;
    }
    case spv::OpCompositeExtract: {
      const Slice slice = locate(operation.type_of(0), operation.words.subspan(1));
      return Scalars(llvm::ArrayRef(operation[0]).slice(slice.first, slice.count));
    }
    case spv::OpCompositeInsert:
      return insert(operation);
    case spv::OpVectorShuffle:
      return shuffle(operation);
    case spv::OpVectorExtractDynamic:
      return extract_dynamic(operation);
    case spv::OpVectorInsertDynamic:
      return insert_dynamic(operation);
    default:
      return std::nullopt;
  }
}

}  // namespace plait::compiler::spirv
