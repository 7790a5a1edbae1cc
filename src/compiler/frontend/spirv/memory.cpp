#include "compiler/frontend/spirv/memory.hpp"

#include <llvm/IR/MDBuilder.h>

#include "base/error.hpp"
#include "compiler/frontend/spirv/interface.hpp"
#include "compiler/frontend/spirv/operation.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::spirv {
namespace {

using Bounds = Pointer::Bounds;
using Kind = Type::Kind;
using Scalar = llvm::Value*;

constexpr uint64_t most_private_bytes = 1 << 22;
// A few products of such a stride and a 32-bit index add up in 64 bits.
constexpr uint64_t most_plain_stride = 1 << 20;

llvm::Type* stored_type(llvm::Type* scalar) {
  return scalar->isIntegerTy(1) ? llvm::Type::getInt32Ty(scalar->getContext()) : scalar;
}

// Private vectors go by components, which is the form that turns into registers.
bool is_one_access(const Pointer& pointer) {
  const Type& type = pointer.type();
  return type.kind == Kind::Scalar ||
         (type.kind == Kind::Vector && pointer.address_space() != address_space::private_memory &&
          pointer.layout.stride() == type.element->natural_size);
}

llvm::Align known_alignment(const Pointer& pointer) {
  uint64_t bits = pointer.offset;
  for (const Pointer::Term& term : pointer.terms) bits |= term.stride;
  return llvm::commonAlignment(llvm::Align(pointer.alignment), bits);
}

void write_constant(const Layout& layout, llvm::ArrayRef<Scalar> scalars, std::byte* to) {
  const Type& type = *layout.type;
  if (type.kind == Kind::Scalar) {
    const auto* real = llvm::dyn_cast<llvm::ConstantFP>(scalars.front());
    const uint64_t bits = real != nullptr
                              ? real->getValue().bitcastToAPInt().getZExtValue()
                              : llvm::cast<llvm::ConstantInt>(scalars.front())->getZExtValue();
    std::memcpy(to, &bits, type.natural_size);
  }
  for (uint64_t index = 0; index < type.part_count(); ++index) {
    write_constant(layout.part(index), scalars.drop_front(type.first_scalar(index)),
                   to + layout.offset_of(index));
  }
}

}  // namespace

Pointer Pointer::part(uint64_t index) const {
  Pointer inner = *this;
  inner.layout = layout.part(index);
  inner.offset = llvm::SaturatingAdd(offset, layout.offset_of(index));
  if (type().kind == Kind::Struct) inner.is_volatile |= type().members[index].is_coherent;
  return inner;
}

Pointer Memory::allocate_private(const Type& type) {
  if (type.natural_size > most_private_bytes) {
    fail(ErrorKind::OutOfResources, "A variable of the shader takes {} bytes, and the limit is {}.",
         type.natural_size, most_private_bytes);
  }
  const uint64_t words = std::max<uint64_t>(divide_up(type.natural_size, sizeof(uint32_t)), 1);
  llvm::AllocaInst* variable = entry_.CreateAlloca(
      type.kind == Kind::Scalar ? stored_type(type.scalar)
                                : llvm::ArrayType::get(entry_.getInt32Ty(), words));
  variable->setAlignment(llvm::Align(type.natural_alignment));
  return {.layout = {&type}, .base = variable, .alignment = type.natural_alignment};
}

Pointer Memory::constant_table(const Value& constant) {
  if (const auto known = tables_.find(&constant); known != tables_.end()) return known->second;
  const Layout layout{constant.type};
  std::vector<uint32_t> words(divide_up(layout.extent(), sizeof(uint32_t)));
  write_constant(layout, constant.scalars, reinterpret_cast<std::byte*>(words.data()));
  llvm::Constant* contents = llvm::ConstantDataArray::get(entry_.getContext(), words);
  auto* table = new llvm::GlobalVariable(*entry_.GetInsertBlock()->getModule(), contents->getType(),
                                         true, llvm::GlobalValue::InternalLinkage, contents,
                                         "table", nullptr, {}, address_space::constant);
  table->setAlignment(llvm::Align(widest_alignment));
  return tables_[&constant] = {.layout = layout, .base = table, .alignment = widest_alignment};
}

Pointer Memory::from_address(Scalar address, const Type& pointee) {
  return {.layout = {&pointee, true},
          .base = builder_.CreateIntToPtr(address, builder_.getPtrTy(address_space::global)),
          .bounds = Bounds::Unchecked};
}

Scalar Memory::clamp(Scalar index, uint64_t length) {
  Scalar last = llvm::ConstantInt::get(index->getType(), length - 1);
  return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, index, last);
}

Pointer Memory::part(const Pointer& whole, const Value& index) {
  const Type& type = whole.type();
  if (type.kind == Kind::Struct) {
    return whole.part(llvm::cast<llvm::ConstantInt>(index.scalars.front())->getZExtValue());
  }
  Pointer first = whole.part(0);
  if (whole.bounds != Bounds::Clamped)
    return advance(std::move(first), index, whole.layout.stride());
  Scalar word = builder_.CreateZExtOrTrunc(index.scalars.front(), builder_.getInt32Ty());
  return advance(std::move(first), {index.type, {clamp(word, std::max<uint64_t>(type.length, 1))}},
                 whole.layout.stride());
}

Pointer Memory::advance(Pointer pointer, const Value& index, uint64_t stride) {
  Scalar scalar = index.scalars.front();
  if (scalar->getType()->getIntegerBitWidth() < 32) {
    scalar = builder_.CreateIntCast(scalar, builder_.getInt32Ty(), index.type->is_signed);
  }
  // Where indices are checked, a negative one is taken for a very large one.
  if (pointer.bounds == Bounds::Unchecked) {
    scalar = builder_.CreateIntCast(scalar, builder_.getInt64Ty(), index.type->is_signed);
  } else if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(scalar)) {
    pointer.offset = llvm::SaturatingMultiplyAdd(known->getZExtValue(), stride, pointer.offset);
    return pointer;
  }
  if (stride != 0) pointer.terms.push_back({scalar, stride});
  return pointer;
}

Scalar Memory::address(const Pointer& pointer) {
  const llvm::GEPNoWrapFlags flags = pointer.bounds == Bounds::Unchecked
                                         ? llvm::GEPNoWrapFlags::none()
                                         : llvm::GEPNoWrapFlags::all();
  Scalar address = pointer.base;
  for (const auto& [index, stride] : pointer.terms) {
    address = builder_.CreateGEP(llvm::ArrayType::get(builder_.getInt8Ty(), stride), address,
                                 builder_.CreateZExt(index, builder_.getInt64Ty()), "", flags);
  }
  if (pointer.offset == 0) return address;
  return builder_.CreatePtrAdd(address, builder_.getInt64(pointer.offset), "", flags);
}

// How many accesses fit in `size` bytes, if the first ends at `first_end`.
Scalar Memory::fitting_count(Scalar size, uint64_t first_end, uint64_t stride) {
  Scalar& count = counts_[{size, first_end, stride}];
  if (count != nullptr) return count;
  Scalar room = first_end <= stride
                    ? entry_.CreateNUWAdd(size, entry_.getInt64(stride - first_end))
                    : entry_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, size,
                                                   entry_.getInt64(first_end - stride));
  return count = entry_.CreateUDiv(room, entry_.getInt64(stride));
}

Scalar Memory::runtime_length(const Pointer& array) {
  if (array.bounds != Bounds::Checked) unsupported("length() through a device address");
  const uint64_t stride = std::max<uint64_t>(array.layout.stride(), 1);
  return saturate(fitting_count(array.size, array.offset + stride, stride));
}

Scalar Memory::saturate(Scalar count) {
  return entry_.CreateTrunc(
      entry_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, entry_.getInt64(UINT32_MAX)),
      entry_.getInt32Ty());
}

// An array's declared length is no limit: shaders run on from one member into the next.
Scalar Memory::is_in_bounds(const Pointer& pointer) {
  const uint64_t end = llvm::SaturatingAdd(pointer.offset, pointer.layout.extent());
  if (pointer.terms.empty()) return entry_.CreateICmpUGE(pointer.size, entry_.getInt64(end));
  if (pointer.terms.size() == 1) {
    const auto& [index, stride] = pointer.terms.front();
    Scalar count = fitting_count(pointer.size, end, stride);
    return builder_.CreateICmpULT(index,
                                  index->getType() == count->getType() ? count : saturate(count));
  }
  // An index that could make the sum wrap must also fit on its own.
  Scalar limit = fitting_count(pointer.size, end, 1);
  Scalar fits = builder_.getTrue();
  Scalar sum = builder_.getInt64(0);
  for (const auto& [index, stride] : pointer.terms) {
    Scalar wide = builder_.CreateZExt(index, builder_.getInt64Ty());
    if (wide == index || stride > most_plain_stride) {
      fits = builder_.CreateAnd(
          builder_.CreateICmpULT(wide, fitting_count(pointer.size, end, stride)), fits);
    }
    sum = builder_.CreateAdd(builder_.CreateMul(wide, builder_.getInt64(stride)), sum);
  }
  return builder_.CreateAnd(builder_.CreateICmpULT(sum, limit), fits);
}

Scalars Memory::only_if(Scalar condition, llvm::function_ref<Scalars()> code,
                        llvm::MDNode* weights) {
  llvm::BasicBlock* before = builder_.GetInsertBlock();
  auto* inside = llvm::BasicBlock::Create(builder_.getContext(), "", before->getParent());
  auto* after = llvm::BasicBlock::Create(builder_.getContext(), "", before->getParent());
  builder_.CreateCondBr(condition, inside, after, weights);
  builder_.SetInsertPoint(inside);
  Scalars results = code();
  inside = builder_.GetInsertBlock();
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
  for (Scalar& result : results) {
    llvm::PHINode* either = builder_.CreatePHI(result->getType(), 2);
    either->addIncoming(result, inside);
    either->addIncoming(llvm::Constant::getNullValue(result->getType()), before);
    result = either;
  }
  return results;
}

Scalars Memory::guard(const Pointer& pointer, Access access) {
  const auto emit = [&] { return access(address(pointer), known_alignment(pointer)); };
  if (pointer.bounds != Bounds::Checked) return emit();
  // The weights mark it as a check, for hoist_checks.
  return only_if(is_in_bounds(pointer), emit,
                 llvm::MDBuilder(builder_.getContext()).createLikelyBranchWeights());
}

Scalars Memory::load(const Pointer& from) {
  const Type& type = from.type();
  if (!is_one_access(from)) {
    Scalars scalars;
    for (uint64_t index = 0; index < type.part_count(); ++index)
      scalars.append(load(from.part(index)));
    return scalars;
  }
  return guard(from, [&](Scalar address, llvm::Align alignment) {
    llvm::Type* stored = stored_type(type.scalar);
    if (type.kind == Kind::Vector) stored = llvm::FixedVectorType::get(stored, type.length);
    Scalar loaded = builder_.CreateAlignedLoad(stored, address, alignment, from.is_volatile);
    return from_vector(builder_,
                       type.scalar->isIntegerTy(1) ? builder_.CreateIsNotNull(loaded) : loaded);
  });
}

void Memory::store(const Pointer& to, llvm::ArrayRef<Scalar> scalars) {
  const Type& type = to.type();
  if (!is_one_access(to)) {
    for (uint64_t index = 0; index < type.part_count(); ++index) {
      store(to.part(index), scalars.slice(type.first_scalar(index), type.part(index).scalar_count));
    }
    return;
  }
  Scalar whole = to_vector(builder_, scalars);
  whole = builder_.CreateZExt(whole, whole->getType()->getWithNewType(stored_type(type.scalar)));
  guard(to, [&](Scalar address, llvm::Align alignment) {
    builder_.CreateAlignedStore(whole, address, alignment, to.is_volatile);
    return Scalars{};
  });
}

void Memory::copy(const Pointer& to, const std::optional<Pointer>& from) {
  const Type& type = to.type();
  if (type.scalar_count <= most_unrolled_scalars) {
    store(to, from ? load(*from) : zeros(type));
  } else if (type.kind == Kind::Array) {
    copy_in_loop(to, from);
  } else {
    for (uint64_t index = 0; index < type.part_count(); ++index) {
      copy(to.part(index), from ? std::optional(from->part(index)) : std::nullopt);
    }
  }
}

void Memory::copy_in_loop(const Pointer& to, const std::optional<Pointer>& from) {
  llvm::BasicBlock* before = builder_.GetInsertBlock();
  auto* loop = llvm::BasicBlock::Create(builder_.getContext(), "", before->getParent());
  builder_.CreateBr(loop);
  builder_.SetInsertPoint(loop);
  llvm::PHINode* index = builder_.CreatePHI(builder_.getInt32Ty(), 2);
  const auto element = [&](const Pointer& array) {
    Pointer pointer = array.part(0);
    pointer.terms.push_back({index, std::max<uint64_t>(array.layout.stride(), 1)});
    return pointer;
  };
  copy(element(to), from ? std::optional(element(*from)) : std::nullopt);
  Scalar next = builder_.CreateNUWAdd(index, builder_.getInt32(1));
  index->addIncoming(builder_.getInt32(0), before);
  index->addIncoming(next, builder_.GetInsertBlock());
  auto* after = llvm::BasicBlock::Create(builder_.getContext(), "", before->getParent());
  builder_.CreateCondBr(builder_.CreateICmpULT(next, builder_.getInt32(to.type().length)), loop,
                        after);
  builder_.SetInsertPoint(after);
}

}  // namespace plait::compiler::spirv
