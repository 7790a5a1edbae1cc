// Barriers, fences, atomics and clocks.
#include "compiler/frontend/spirv/frame.hpp"
#include "compiler/frontend/spirv/library.hpp"
#include "compiler/frontend/spirv/scope.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::spirv {
namespace {

using llvm::AtomicOrdering;
using Scalar = llvm::Value*;
using Update = llvm::AtomicRMWInst;

const std::map<spv::Op, Update::BinOp> updates{
    {spv::OpAtomicExchange, Update::Xchg},  {spv::OpAtomicIAdd, Update::Add},
    {spv::OpAtomicISub, Update::Sub},       {spv::OpAtomicIIncrement, Update::Add},
    {spv::OpAtomicIDecrement, Update::Sub}, {spv::OpAtomicSMin, Update::Min},
    {spv::OpAtomicUMin, Update::UMin},      {spv::OpAtomicSMax, Update::Max},
    {spv::OpAtomicUMax, Update::UMax},      {spv::OpAtomicAnd, Update::And},
    {spv::OpAtomicOr, Update::Or},          {spv::OpAtomicXor, Update::Xor},
    {spv::OpAtomicFAddEXT, Update::FAdd},   {spv::OpAtomicFMinEXT, Update::FMin},
    {spv::OpAtomicFMaxEXT, Update::FMax}};

constexpr uint32_t global_memory = uint32_t{spv::MemorySemanticsUniformMemoryMask} |
                                   spv::MemorySemanticsCrossWorkgroupMemoryMask |
                                   spv::MemorySemanticsImageMemoryMask;

uint64_t integer_at(Frame& frame, const Instruction& instruction, size_t index) {
  return frame.shader.declarations.integer(instruction[index]);
}

llvm::SyncScope::ID scope_id(llvm::IRBuilderBase& builder, bool is_device) {
  return builder.getContext().getOrInsertSyncScopeID(is_device ? "device" : "workgroup");
}

bool reaches_other_groups(uint64_t scope, uint64_t semantics) {
  return scope != spv::ScopeWorkgroup && scope != spv::ScopeSubgroup &&
         scope != spv::ScopeInvocation && (semantics & global_memory) != 0;
}

void fence(llvm::IRBuilderBase& builder, uint64_t scope, uint64_t semantics) {
  if (semantics == 0) return;
  // Older compilers name the memory and no order.
  const AtomicOrdering order = ordering_of(semantics);
  builder.CreateFence(order == AtomicOrdering::Monotonic ? AtomicOrdering::AcquireRelease : order,
                      scope_id(builder, reaches_other_groups(scope, semantics)));
}

// It is usual to put a fence before barrier(), which already orders all that the group does.
void drop_group_fences(llvm::IRBuilderBase& builder) {
  llvm::BasicBlock& block = *builder.GetInsertBlock();
  while (auto* last = block.empty() ? nullptr : llvm::dyn_cast<llvm::FenceInst>(&block.back())) {
    if (last->getSyncScopeID() != scope_id(builder, false)) return;
    last->eraseFromParent();
  }
}

void control_barrier(Frame& frame, const Instruction& instruction) {
  llvm::IRBuilderBase& builder = frame.shader.builder;
  const uint64_t scope = integer_at(frame, instruction, 1);
  const uint64_t semantics = integer_at(frame, instruction, 2);
  const bool is_wide = reaches_other_groups(scope, semantics);
  if (is_wide) fence(builder, scope, semantics);
  if (volume(*frame.shader.interface.kernel.required_local_size) == 1) return;
  if (integer_at(frame, instruction, 0) == spv::ScopeSubgroup) {
    call_library(builder, builder.getVoidTy(), "sub_group_barrier", {{builder.getInt32(0)}});
  } else {
    drop_group_fences(builder);
    create_barrier(builder);
  }
  if (is_wide) fence(builder, scope, semantics);
}

// A load cannot release, nor a store acquire.
AtomicOrdering one_way(AtomicOrdering order, AtomicOrdering way) {
  return order == AtomicOrdering::Monotonic || order == AtomicOrdering::SequentiallyConsistent
             ? order
             : way;
}

void atomic(Frame& frame, const Instruction& instruction) {
  const Pointer pointer = frame.pointer(instruction[0]);
  llvm::Type* type = pointer.type().scalar;
  const unsigned space = pointer.address_space();
  if (type->getScalarSizeInBits() < 32 ||
      (space != address_space::global && space != address_space::local)) {
    unsupported("an atomic operation on 16 bits, or on memory that is not shared");
  }
  llvm::IRBuilderBase& builder = frame.shader.builder;
  const Scalars old = frame.shader.memory.guard(pointer, [&](Scalar address, llvm::Align) {
    const AtomicAccess access{address, type, ordering_of(integer_at(frame, instruction, 2)),
                              scope_id(builder, space != address_space::local)};
    return emit_atomic(builder, instruction, access,
                       [&](Id id) { return frame.value(id).scalars.front(); });
  });
  if (instruction.result != 0) frame.define(instruction, old);
}

// The result is one integer of 64 bits, or two of 32 with the low one first.
void read_clock(Frame& frame, const Instruction& instruction) {
  llvm::IRBuilderBase& builder = frame.shader.builder;
  const bool is_shared = integer_at(frame, instruction, 0) != spv::ScopeSubgroup;
  const Scalar ticks =
      call_symbol(builder, builder.getInt64Ty(),
                  is_shared ? "__plait_device_clock" : "__plait_sub_group_clock", {});
  if (frame.shader.binary()[instruction.type].opcode == spv::OpTypeInt) {
    return frame.define(instruction, Scalars{ticks});
  }
  const auto word = [&](uint64_t shift) {
    return builder.CreateTrunc(builder.CreateLShr(ticks, shift), builder.getInt32Ty());
  };
  frame.define(instruction, Scalars{word(0), word(32)});
}

}  // namespace

AtomicOrdering ordering_of(uint64_t semantics) {
  const auto has = [&](uint32_t mask) { return (semantics & mask) != 0; };
  if (has(spv::MemorySemanticsSequentiallyConsistentMask))
    return AtomicOrdering::SequentiallyConsistent;
  if (has(spv::MemorySemanticsAcquireReleaseMask)) return AtomicOrdering::AcquireRelease;
  if (has(spv::MemorySemanticsAcquireMask)) return AtomicOrdering::Acquire;
  return has(spv::MemorySemanticsReleaseMask) ? AtomicOrdering::Release : AtomicOrdering::Monotonic;
}

bool is_atomic(spv::Op opcode) {
  return updates.contains(opcode) ||
         llvm::is_contained({spv::OpAtomicLoad, spv::OpAtomicStore, spv::OpAtomicCompareExchange,
                             spv::OpAtomicCompareExchangeWeak, spv::OpAtomicFlagTestAndSet,
                             spv::OpAtomicFlagClear},
                            opcode);
}

// All begin with a pointer, a scope and semantics.
Scalars emit_atomic(llvm::IRBuilderBase& builder, const Instruction& instruction,
                    const AtomicAccess& access, llvm::function_ref<Scalar(Id)> scalar) {
  const auto operand = [&](size_t index) { return scalar(instruction[index]); };
  const auto [address, type, order, scope] = access;
  const llvm::Align alignment(type->getScalarSizeInBits() / 8);
  switch (instruction.opcode) {
    case spv::OpAtomicLoad: {
      llvm::LoadInst* load = builder.CreateAlignedLoad(type, address, alignment);
      load->setAtomic(one_way(order, AtomicOrdering::Acquire), scope);
      return {load};
    }
    case spv::OpAtomicStore:
      builder.CreateAlignedStore(operand(3), address, alignment)
          ->setAtomic(one_way(order, AtomicOrdering::Release), scope);
      return {};
    case spv::OpAtomicFlagClear:
      builder.CreateAlignedStore(builder.getInt32(0), address, alignment)
          ->setAtomic(one_way(order, AtomicOrdering::Release), scope);
      return {};
    case spv::OpAtomicFlagTestAndSet:
      return {builder.CreateIsNotNull(builder.CreateAtomicRMW(
          Update::Xchg, address, builder.getInt32(1), alignment, order, scope))};
    case spv::OpAtomicCompareExchange:
    case spv::OpAtomicCompareExchangeWeak:
      return {builder.CreateExtractValue(
          builder.CreateAtomicCmpXchg(address, operand(5), operand(4), alignment, order,
                                      llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(order),
                                      scope),
          0)};
    default:
      Scalar amount =
          instruction.operands.size() > 3 ? operand(3) : llvm::ConstantInt::get(type, 1);
      return {builder.CreateAtomicRMW(updates.at(instruction.opcode), address, amount, alignment,
                                      order, scope)};
  }
}

bool translate_synchronization(Frame& frame, const Instruction& instruction) {
  if (instruction.opcode == spv::OpControlBarrier) {
    control_barrier(frame, instruction);
  } else if (instruction.opcode == spv::OpMemoryBarrier) {
    fence(frame.shader.builder, integer_at(frame, instruction, 0),
          integer_at(frame, instruction, 1));
  } else if (is_atomic(instruction.opcode)) {
    atomic(frame, instruction);
  } else if (instruction.opcode == spv::OpReadClockKHR) {
    read_clock(frame, instruction);
  } else {
    return false;
  }
  return true;
}

}  // namespace plait::compiler::spirv
