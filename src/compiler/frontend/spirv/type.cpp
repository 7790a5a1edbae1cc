#include "compiler/frontend/spirv/type.hpp"

#include <llvm/IR/Constants.h>

#include "base/error.hpp"

namespace plait::compiler::spirv {
namespace {

using Kind = Type::Kind;

constexpr uint64_t most_scalars = 1 << 20;

void append_zeros(const Type& type, Scalars& scalars) {
  if (type.kind == Kind::Scalar) scalars.push_back(llvm::Constant::getNullValue(type.scalar));
  if (type.scalar_count == 0) return;
  for (uint64_t index = 0; index < type.part_count(); ++index) {
    append_zeros(type.part(index), scalars);
  }
}

}  // namespace

const Type& Type::part(uint64_t index) const {
  if (element != nullptr) return *element;
  if (index >= members.size()) malformed("an index is beyond the last member");
  return *members[index].type;
}

uint64_t Type::first_scalar(uint64_t index) const {
  if (index >= part_count()) malformed("an index is beyond the end of a composite");
  return kind == Kind::Struct ? members[index].first_scalar : index * element->scalar_count;
}

Scalars zeros(const Type& type) {
  if (type.scalar_count > most_scalars) {
    unsupported(
        fmt::format("a value of {} scalars (the limit is {})", type.scalar_count, most_scalars));
  }
  Scalars scalars;
  append_zeros(type, scalars);
  return scalars;
}

Layout Layout::part(uint64_t index) const {
  const Type& inner = type->part(index);
  if (type->kind != Kind::Struct) return {&inner, is_explicit, is_row_major, matrix_stride};
  const Member& member = type->members[index];
  return {&inner, is_explicit, member.is_row_major, member.matrix_stride};
}

uint64_t Layout::offset_of(uint64_t index) const {
  if (type->kind != Kind::Struct) return llvm::SaturatingMultiply(index, stride());
  return is_explicit ? type->members[index].offset : type->members[index].natural_offset;
}

uint64_t Layout::stride() const {
  if (!is_explicit) return type->element->natural_size;
  if (type->kind == Kind::Array) return type->array_stride;
  const bool crosses_matrix = type->kind == (is_row_major ? Kind::Vector : Kind::Matrix);
  return crosses_matrix ? matrix_stride : type->scalar->getScalarSizeInBits() / 8;
}

uint64_t Layout::extent() const {
  if (!is_explicit || type->kind == Kind::Scalar) return type->natural_size;
  const uint64_t count = type->part_count();
  uint64_t end = 0;
  // Members may lie in any order.
  for (uint64_t index = type->kind == Kind::Struct ? 0 : count - 1; index < count; ++index) {
    end = std::max(end, llvm::SaturatingAdd(offset_of(index), part(index).extent()));
  }
  return end;
}

}  // namespace plait::compiler::spirv
