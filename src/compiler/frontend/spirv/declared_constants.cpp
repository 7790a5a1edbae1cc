#include <cstring>

#include "base/error.hpp"
#include "compiler/frontend/spirv/declarations.hpp"
#include "compiler/frontend/spirv/operation.hpp"

namespace plait::compiler::spirv {
namespace {

// The validator does not look inside OpSpecConstantOp, and LLVM trusts the types that it is given.
bool has_sound_operands(const Operation& operation) {
  const auto is_numbers = [&](size_t index, bool floats) {
    const Type& type = operation.type_of(index);
    return type.kind <= Type::Kind::Vector && type.scalar_count == operation.type.scalar_count &&
           (floats ? type.scalar->isFloatingPointTy() : type.scalar->isIntegerTy());
  };
  const bool gives_floats =
      operation.type.scalar != nullptr && operation.type.scalar->isFloatingPointTy();
  if (operation.type.scalar != nullptr && operation.type.scalar->isTargetExtTy()) return false;
  switch (operation.opcode) {
    case spv::OpVectorShuffle:
    case spv::OpCompositeExtract:
    case spv::OpCompositeInsert:
      return true;
    case spv::OpSelect:
      return operation[0][0]->getType()->isIntegerTy(1) &&
             &operation.type_of(1) == &operation.type_of(2);
    case spv::OpFConvert:
    case spv::OpQuantizeToF16:
      return gives_floats && is_numbers(0, true);
    case spv::OpConvertFToS:
    case spv::OpConvertFToU:
      return !gives_floats && is_numbers(0, true);
    case spv::OpConvertSToF:
    case spv::OpConvertUToF:
      return gives_floats && is_numbers(0, false);
    case spv::OpFNegate:
    case spv::OpFAdd:
    case spv::OpFSub:
    case spv::OpFMul:
    case spv::OpFDiv:
      return gives_floats && &operation.type_of(0) == &operation.type &&
             &operation.type_of(operation.words.size() - 1) == &operation.type;
    case spv::OpBitcast:
      return operation.type.kind <= Type::Kind::Vector && operation.type.scalar != nullptr &&
             operation.type_of(0).kind <= Type::Kind::Vector &&
             operation.type_of(0).natural_size == operation.type.natural_size &&
             !operation.type_of(0).scalar->isTargetExtTy();
    case spv::OpShiftLeftLogical:
    case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic:
      return is_numbers(0, false) && is_numbers(1, false);
    default:
      return !gives_floats && is_numbers(0, false) &&
             is_numbers(operation.words.size() - 1, false) &&
             operation.type_of(0).scalar == operation.type_of(operation.words.size() - 1).scalar;
  }
}

bool are_constants_like(const Scalars& scalars, const Scalars& model) {
  return llvm::equal(scalars, model, [](llvm::Value* scalar, llvm::Value* zero) {
    return llvm::isa<llvm::Constant>(scalar) && scalar->getType() == zero->getType();
  });
}

}  // namespace

bool is_constant(const Instruction& instruction) {
  return instruction.opcode == spv::OpUndef ||
         (instruction.opcode >= spv::OpConstantTrue && instruction.opcode <= spv::OpSpecConstantOp);
}

Declarations::Declarations(llvm::LLVMContext& context, const Binary& binary,
                           std::span<const Specialization> specializations)
    : binary_(binary),
      specializations_(specializations),
      scratch_("constants", context),
      builder_(context) {
  auto* function = llvm::Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), false),
                                          llvm::GlobalValue::InternalLinkage, "", scratch_);
  builder_.SetInsertPoint(llvm::BasicBlock::Create(context, "", function));
}

const Value& Declarations::constant(Id id) {
  if (const auto known = constants_.find(id); known != constants_.end()) return known->second;
  const Instruction& declaration = binary_[id];
  if (!is_constant(declaration)) malformed(fmt::format("%{} is not a constant", id));
  Value value{&type(declaration.type), evaluate(declaration)};
  if (value.scalars.empty() && !binary_.has_kernels()) unsupported("a null or undefined pointer");
  if (!are_constants_like(value.scalars, zeros(*value.type))) {
    malformed(fmt::format("the constant %{} does not fit its type", id));
  }
  return constants_.emplace(id, std::move(value)).first->second;
}

void Declarations::bind(const Instruction& variable, llvm::Constant* address) {
  constants_[variable.result] = {&type(variable.type), {address}};
}

uint64_t Declarations::integer(Id id) {
  const Scalars& scalars = constant(id).scalars;
  const auto* number = scalars.empty() ? nullptr : llvm::dyn_cast<llvm::ConstantInt>(scalars[0]);
  if (number == nullptr) malformed(fmt::format("%{} is not an integer", id));
  return number->getZExtValue();
}

Scalars Declarations::evaluate(const Instruction& declaration) {
  switch (declaration.opcode) {
    case spv::OpUndef:
    case spv::OpConstantNull:
      return zeros(type(declaration.type));
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite: {
      Scalars scalars;
      for (const Id part : declaration.operands) scalars.append(constant(part).scalars);
      return scalars;
    }
    case spv::OpSpecConstantOp:
      return evaluate_operation(declaration);
    case spv::OpConstantSampler:
      unsupported("a sampler");
    default:
      return evaluate_literal(declaration);
  }
}

Scalars Declarations::evaluate_literal(const Instruction& declaration) {
  const auto bits_of = [](ByteView bytes) {
    uint64_t bits = 0;
    if (!bytes.empty()) std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
    return bits;
  };
  const bool is_true =
      declaration.opcode == spv::OpConstantTrue || declaration.opcode == spv::OpSpecConstantTrue;
  uint64_t bits = is_true ? 1 : bits_of(std::as_bytes(declaration.operands));
  const std::optional<uint32_t> id = binary_.decoration(declaration.result, spv::DecorationSpecId);
  for (const Specialization& given : specializations_) {
    if (given.id == id) bits = bits_of(given.value);
  }
  llvm::Type* scalar = type(declaration.type).scalar;
  if (scalar->isIntegerTy(1)) return {builder_.getInt1(bits != 0)};
  const llvm::APInt exact = llvm::APInt(64, bits).trunc(scalar->getScalarSizeInBits());
  return {builder_.CreateBitCast(builder_.getInt(exact), scalar)};
}

Scalars Declarations::evaluate_operation(const Instruction& declaration) {
  const auto earlier_constant = [&](Id id) -> const Value& {
    if (&binary_[id] >= &declaration) malformed("a constant depends on a later one");
    return constant(id);
  };
  const Operation operation{builder_, static_cast<spv::Op>(declaration[0]), type(declaration.type),
                            declaration.operands.subspan(1), earlier_constant};
  if (binary_.has_kernels()) {
    if (std::optional<Scalars> address = compute_address(*this, operation)) return *address;
  }
  if (!has_sound_operands(operation)) {
    malformed(fmt::format("the operands of the constant %{} do not suit {}", declaration.result,
                          name_of(operation.opcode)));
  }
  return compute(operation);
}

}  // namespace plait::compiler::spirv
