// The instructions that make pointers, and those that load and store through them.
#include "compiler/frontend/spirv/frame.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::spirv {
namespace {

// The pointer, with what the memory operands from `at` on say about the access.
Pointer accessed(Frame& frame, Id id, const Instruction& instruction, size_t at) {
  Pointer pointer = frame.pointer(id);
  const uint32_t mask = at < instruction.operands.size() ? instruction[at] : 0;
  const uint32_t coherent =
      pointer.address_space() == address_space::global
          ? spv::MemoryAccessMakePointerAvailableMask | spv::MemoryAccessMakePointerVisibleMask
          : spv::MemoryAccessMaskNone;
  pointer.is_volatile |= (mask & (spv::MemoryAccessVolatileMask | coherent)) != 0;
  if (pointer.bounds == Pointer::Bounds::Unchecked && (mask & spv::MemoryAccessAlignedMask) != 0) {
    pointer.base = frame.shader.memory.address(pointer);
    pointer.alignment = llvm::MinAlign(instruction[at + 1], widest_alignment);
    pointer.offset = 0;
    pointer.terms.clear();
  }
  return pointer;
}

// The second pointer's operands follow the first's, unless they share one set.
size_t source_operands_at(const Instruction& copy) {
  constexpr size_t first = 2;
  constexpr uint32_t with_operand = uint32_t{spv::MemoryAccessAlignedMask} |
                                    spv::MemoryAccessMakePointerAvailableMask |
                                    spv::MemoryAccessMakePointerVisibleMask;
  if (copy.operands.size() == first) return first;
  const size_t second = first + 1 + llvm::popcount(copy[first] & with_operand);
  return second < copy.operands.size() ? second : first;
}

Pointer follow(Frame& frame, Pointer pointer, Words indices) {
  for (const Id index : indices) pointer = frame.shader.memory.part(pointer, frame.value(index));
  return pointer;
}

void load(Frame& frame, const Instruction& instruction, const Pointer& from) {
  Memory& memory = frame.shader.memory;
  if (from.type().kind == Type::Kind::Handle) {
    if (from.shape == nullptr) unsupported("a variable that holds a pointer or an image");
    frame.define(instruction, from);
  } else if (from.type().scalar_count > most_unrolled_scalars) {
    const Pointer copy = memory.allocate_private(from.type());
    memory.copy(copy, from);
    frame.park(instruction.result, copy);
  } else {
    frame.define(instruction, memory.load(from));
  }
}

void store(Frame& frame, const Pointer& to, Id object) {
  // This is the store that made a table of the variable.
  if (to.address_space() == address_space::constant) return;
  if (const Pointer* from = frame.parked(object)) {
    frame.shader.memory.copy(to, *from);
  } else if (is_constant(frame.shader.binary()[object])) {
    store_constant(frame.shader, to, object);
  } else {
    frame.shader.memory.store(to, frame.value(object).scalars);
  }
}

bool take_part_of_parked(Frame& frame, const Instruction& instruction) {
  const Pointer* whole = frame.parked(instruction[0]);
  if (whole == nullptr) return false;
  Pointer part = *whole;
  for (const uint32_t index : instruction.operands.subspan(1)) {
    if (index >= part.type().part_count()) malformed("an index is beyond the end of a composite");
    part = part.part(index);
  }
  if (part.type().scalar_count > most_unrolled_scalars) {
    frame.park(instruction.result, part);
  } else {
    frame.define(instruction, frame.shader.memory.load(part));
  }
  return true;
}

}  // namespace

void store_constant(Shader& shader, const Pointer& to, Id constant) {
  if (shader.binary()[constant].opcode == spv::OpConstantNull) {
    shader.memory.copy(to, std::nullopt);
  } else if (to.type().scalar_count > most_unrolled_scalars) {
    shader.memory.copy(to, shader.memory.constant_table(shader.declarations.constant(constant)));
  } else {
    shader.memory.store(to, shader.declarations.constant(constant).scalars);
  }
}

bool translate_access(Frame& frame, const Instruction& instruction) {
  Shader& shader = frame.shader;
  switch (instruction.opcode) {
    case spv::OpVariable:
      if (shader.usage.writers.contains(instruction.result)) {
        frame.define(instruction, create_variable(shader, instruction));
      }
      return true;
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
      frame.define(instruction,
                   follow(frame, frame.pointer(instruction[0]), instruction.operands.subspan(1)));
      return true;
    case spv::OpPtrAccessChain: {
      const uint32_t stride = frame.value(instruction[0]).type->array_stride;
      const Pointer element =
          shader.memory.advance(frame.pointer(instruction[0]), frame.value(instruction[1]), stride);
      frame.define(instruction, follow(frame, element, instruction.operands.subspan(2)));
      return true;
    }
    case spv::OpArrayLength:
      frame.define(instruction, Scalars{shader.memory.runtime_length(
                                    frame.pointer(instruction[0]).part(instruction[1]))});
      return true;
    case spv::OpLoad:
      load(frame, instruction, accessed(frame, instruction[0], instruction, 1));
      return true;
    case spv::OpStore:
      store(frame, accessed(frame, instruction[0], instruction, 2), instruction[1]);
      return true;
    case spv::OpCopyMemory: {
      const Pointer to = accessed(frame, instruction[0], instruction, 2);
      shader.memory.copy(
          to, accessed(frame, instruction[1], instruction, source_operands_at(instruction)));
      return true;
    }
    case spv::OpCompositeExtract:
    case spv::OpCopyLogical:
      return take_part_of_parked(frame, instruction);
    default:
      return false;
  }
}

}  // namespace plait::compiler::spirv
