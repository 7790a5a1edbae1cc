#include "compiler/frontend/spirv/operation.hpp"

namespace plait::compiler::spirv {

uint32_t Operation::literal(size_t index) const {
  if (index >= words.size()) malformed(name_of(opcode) + " has too few operands");
  return words[index];
}

llvm::Value* Operation::component(size_t index, uint64_t at) const {
  const Scalars& scalars = (*this)[index];
  if (scalars.size() == 1) return scalars.front();
  if (at >= scalars.size()) malformed("an operand of " + name_of(opcode) + " is too short");
  return scalars[at];
}

Scalars compute(const Operation& operation) {
  for (const auto part : {compute_integer, compute_float, compute_composite}) {
    std::optional<Scalars> result = part(operation);
    if (!result) continue;
    // An undefined result, as of 1 / 0, is any number to a shader; to LLVM it would be a licence.
    for (llvm::Value*& scalar : *result) {
      if (llvm::isa<llvm::UndefValue>(scalar))
        scalar = llvm::Constant::getNullValue(scalar->getType());
    }
    return *std::move(result);
  }
  unsupported("the instruction " + name_of(operation.opcode));
}

llvm::Value* to_vector(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> scalars) {
  if (scalars.size() == 1) return scalars.front();
  llvm::Value* vector =
      llvm::PoisonValue::get(llvm::FixedVectorType::get(scalars[0]->getType(), scalars.size()));
  for (const auto [lane, scalar] : llvm::enumerate(scalars)) {
    vector = builder.CreateInsertElement(vector, scalar, lane);
  }
  return vector;
}

Scalars from_vector(llvm::IRBuilderBase& builder, llvm::Value* vector_or_scalar) {
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(vector_or_scalar->getType());
  if (type == nullptr) return {vector_or_scalar};
  Scalars scalars;
  for (uint64_t lane = 0; lane < type->getNumElements(); ++lane) {
    scalars.push_back(builder.CreateExtractElement(vector_or_scalar, lane));
  }
  return scalars;
}

Scalars reinterpret(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> scalars,
                    llvm::Type* type) {
  const unsigned from_bits = scalars.front()->getType()->getScalarSizeInBits();
  const unsigned to_bits = type->getScalarSizeInBits();
  if (scalars.size() * from_bits % to_bits != 0) malformed("OpBitcast changes a value's size");
  const auto bits_of = [&](size_t index) {
    return builder.CreateBitCast(scalars[index], builder.getIntNTy(from_bits));
  };
  Scalars results;
  for (size_t bit = 0; bit < scalars.size() * from_bits; bit += to_bits) {
    llvm::Value* result = bits_of(bit / from_bits);
    if (bit % from_bits != 0) result = builder.CreateLShr(result, bit % from_bits);
    result = builder.CreateZExtOrTrunc(result, builder.getIntNTy(to_bits));
    for (unsigned shift = from_bits; shift < to_bits; shift += from_bits) {
      llvm::Value* more = builder.CreateZExt(bits_of((bit + shift) / from_bits), result->getType());
      result = builder.CreateOr(result, builder.CreateShl(more, shift));
    }
    results.push_back(builder.CreateBitCast(result, type));
  }
  return results;
}

}  // namespace plait::compiler::spirv
