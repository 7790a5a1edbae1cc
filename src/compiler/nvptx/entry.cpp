#include "compiler/nvptx/entry.hpp"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/OptimizedStructLayout.h>

#include "base/error.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/nvptx/ptx.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::nvptx {
namespace {

using llvm::Value;

constexpr llvm::Align block_alignment = llvm::Align::Constant<16>();
constexpr uint64_t max_block_threads = 1024;
constexpr uint64_t fewest_registers = 24;
constexpr uint64_t most_registers = 255;

// Emits code at the top of the entry.
class Prologue {
 public:
  Prologue(llvm::Function& entry, const KernelInfo& kernel, const LaunchFacts& facts,
           bool merges_groups = false)
      : builder_(&entry.getEntryBlock(), entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()),
        entry_(entry),
        record_(record_offset(kernel)),
        moved_local_bytes_(moved_local_bytes(kernel)),
        facts_(facts),
        merges_groups_(merges_groups),
        index_(builder_.getIntNTy(facts.small ? 32 : 64)) {}

  Value* argument(const llvm::Argument& original, const Parameter& parameter) {
    if (original.hasByValAttr()) return address(parameter.offset);
    if (parameter.kind == ParameterKind::Value) return load(original.getType(), parameter.offset);
    if (parameter.kind == ParameterKind::Buffer)
      return buffer(original.getType(), parameter.offset);
    // The mask changes nothing, but shows the alignment, which allows wide accesses.
    Value* offset = builder_.CreateAnd(load(builder_.getInt32Ty(), parameter.offset),
                                       static_cast<uint32_t>(-memory_alignment));
    return builder_.CreateInBoundsPtrAdd(dynamic_local_at(moved_local_bytes_), widen(offset));
  }

  Value* answer(AxisQuery query) { return widen(compute(query.query, query.axis)); }

  Value* zero() { return load(builder_.getInt32Ty(), record_ + offsetof(LaunchRecord, zero)); }

  void move_local_variables() {
    llvm::Module& module = *entry_.getParent();
    const llvm::DataLayout& layout = module.getDataLayout();
    std::vector<llvm::OptimizedStructLayoutField> fields;
    for (llvm::GlobalVariable& variable : module.globals()) {
      if (variable.getAddressSpace() != address_space::local || variable.use_empty()) continue;
      const uint64_t size = layout.getTypeAllocSize(variable.getValueType());
      fields.emplace_back(&variable, std::max<uint64_t>(size, 1),
                          variable.getPointerAlignment(layout));
    }
    const auto [size, alignment] = llvm::performOptimizedStructLayout(fields);
    if (size > moved_local_bytes_) {
      fail(ErrorKind::OutOfResources, "Aligned, a kernel's local variables take {} bytes, not {}.",
           size, moved_local_bytes_);
    }
    dynamic_local_memory()->setAlignment(std::max(alignment, llvm::Align(memory_alignment)));
    for (const llvm::OptimizedStructLayoutField& field : fields) {
      auto* variable = static_cast<llvm::GlobalVariable*>(const_cast<void*>(field.Id));
      variable->replaceAllUsesWith(dynamic_local_at(field.Offset));
      variable->eraseFromParent();
    }
  }

  // Nothing orders a read-only load after the wait, so a loop keeps the driver from moving it up.
  void wait_for_previous_kernel() {
    Value* lets_next_start =
        load(builder_.getInt8Ty(), record_ + offsetof(LaunchRecord, lets_next_start));
    auto* type = llvm::FunctionType::get(builder_.getVoidTy(),
                                         {builder_.getInt1Ty(), builder_.getInt1Ty()}, false);
    constexpr llvm::StringLiteral text =
        "{ again: griddepcontrol.wait; @$0 bra.uni again; @$1 griddepcontrol.launch_dependents; }";
    builder_.CreateCall(
        llvm::InlineAsm::get(type, text, "b,b,~{memory}", true),
        {builder_.CreateIsNotNull(zero()), builder_.CreateIsNotNull(lets_next_start)});
  }

  // Ends the first block, like `write_beacon`.
  void leave_if_beyond_grid() {
    Value* beyond = builder_.getFalse();
    for (unsigned axis = 0; axis < 3; ++axis) {
      beyond = builder_.CreateOr(
          beyond, builder_.CreateICmpUGE(thread_in_grid(axis), compute(Query::GlobalSize, axis)));
    }
    llvm::Instruction* rest = &*builder_.GetInsertPoint();
    llvm::ReplaceInstWithInst(llvm::SplitBlockAndInsertIfThen(beyond, rest, true),
                              llvm::ReturnInst::Create(entry_.getContext()));
    builder_.SetInsertPoint(rest);
  }

  // Comes last, since it ends the first block. Most threads leave at the first, uniform test.
  void write_beacon() {
    const auto only_if = [&](Value* condition) {
      builder_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
          condition, builder_.GetInsertPoint(), false,
          llvm::MDBuilder(entry_.getContext()).createUnlikelyBranchWeights()));
    };
    only_if(builder_.CreateIsNull(special_register("ctaid", 0)));
    Value* place = builder_.CreateOr({special_register("ctaid", 1), special_register("ctaid", 2),
                                      special_register("tid", 0), special_register("tid", 1),
                                      special_register("tid", 2)});
    Value* beacon = load(builder_.getPtrTy(address_space::global),
                         record_ + offsetof(LaunchRecord, beacon_address));
    Value* is_first = builder_.CreateIsNull(place);
    only_if(builder_.CreateAnd(is_first, builder_.CreateIsNotNull(beacon)));
    Value* value = load(builder_.getInt64Ty(), record_ + offsetof(LaunchRecord, beacon_value));
    llvm::Instruction* store = builder_.CreateStore(value, beacon, true);
    builder_.SetInsertPoint(store);
    only_if(builder_.CreateIsNotNull(
        load(builder_.getInt8Ty(), record_ + offsetof(LaunchRecord, fences_beacon))));
    builder_.CreateFence(llvm::AtomicOrdering::AcquireRelease);
  }

 private:
  Value* dynamic_local_at(uint64_t offset) {
    return builder_.CreateInBoundsPtrAdd(dynamic_local_memory(), builder_.getInt64(offset));
  }
  Value* address(uint64_t offset) {
    return builder_.CreateInBoundsPtrAdd(entry_.getArg(0), builder_.getInt64(offset));
  }
  llvm::LoadInst* load(llvm::Type* type, uint64_t offset) {
    return builder_.CreateAlignedLoad(type, address(offset),
                                      llvm::commonAlignment(block_alignment, offset));
  }
  Value* buffer(llvm::Type* type, uint64_t offset) {
    llvm::LoadInst* start = load(type, offset);
    if (facts_.aligned_buffers) {
      auto* bytes = llvm::ConstantAsMetadata::get(builder_.getInt64(LaunchFacts::buffer_alignment));
      start->setMetadata(llvm::LLVMContext::MD_align,
                         llvm::MDNode::get(entry_.getContext(), bytes));
    }
    return start;
  }
  Value* widen(Value* value) { return builder_.CreateZExt(value, builder_.getInt64Ty()); }

  llvm::GlobalVariable* dynamic_local_memory() {
    if (dynamic_local_ == nullptr) {
      dynamic_local_ = new llvm::GlobalVariable(
          *entry_.getParent(), llvm::ArrayType::get(builder_.getInt8Ty(), 0), false,
          llvm::GlobalValue::ExternalLinkage, nullptr, "plait_dynamic_local", nullptr, {},
          address_space::local);
      dynamic_local_->setAlignment(llvm::Align(memory_alignment));
    }
    return dynamic_local_;
  }

  Value* field(size_t offset, unsigned axis) {
    llvm::LoadInst* value = load(index_, record_ + offset + axis * sizeof(uint64_t));
    if (facts_.small) {
      value->setMetadata(
          llvm::LLVMContext::MD_range,
          llvm::MDBuilder(entry_.getContext())
              .createRange(llvm::APInt(32, 0), llvm::APInt(32, LaunchFacts::small_limit)));
    }
    return value;
  }
  Value* side(size_t offset, unsigned axis) {
    return builder_.CreateZExt(
        load(builder_.getInt16Ty(), record_ + offset + axis * sizeof(uint16_t)), index_);
  }
  Value* special_register(llvm::StringRef name, unsigned axis) {
    const auto intrinsic = llvm::Intrinsic::lookupIntrinsicID(
        fmt::format("llvm.nvvm.read.ptx.sreg.{}.{}", name.str(), "xyz"[axis]));
    return builder_.CreateZExt(builder_.CreateIntrinsic(intrinsic, {}), index_);
  }
  Value* add(Value* a, Value* b) { return builder_.CreateAdd(a, b, "", true, facts_.small); }
  Value* multiply(Value* a, Value* b) { return builder_.CreateMul(a, b, "", true, facts_.small); }

  Value* block(unsigned axis) {
    return add(special_register("ctaid", axis), field(offsetof(LaunchRecord, first_group), axis));
  }
  Value* thread_in_grid(unsigned axis) {
    return add(multiply(block(axis), special_register("ntid", axis)),
               special_register("tid", axis));
  }

  Value* compute(Query query, unsigned axis) {
    const auto get = [&](Query other) { return compute(other, axis); };
    switch (query) {
      case Query::GlobalId: {
        if (merges_groups_) return add(thread_in_grid(axis), get(Query::GlobalOffset));
        Value* group_start = multiply(get(Query::GroupId), get(Query::EnqueuedLocalSize));
        return add(add(group_start, get(Query::GlobalOffset)), get(Query::LocalId));
      }
      case Query::LocalId:
        if (merges_groups_) return builder_.CreateURem(thread_in_grid(axis), get(Query::LocalSize));
        return special_register("tid", axis);
      case Query::GroupId:
        if (merges_groups_) return builder_.CreateUDiv(thread_in_grid(axis), get(Query::LocalSize));
        return block(axis);
      case Query::GlobalSize:
        if (facts_.uneven_groups) {
          Value* before =
              builder_.CreateSub(get(Query::GroupCount), llvm::ConstantInt::get(index_, 1));
          return add(multiply(before, get(Query::EnqueuedLocalSize)),
                     side(offsetof(LaunchRecord, last_group), axis));
        }
        return multiply(get(Query::GroupCount), get(Query::LocalSize));
      case Query::EnqueuedLocalSize:
        if (facts_.uneven_groups) return side(offsetof(LaunchRecord, whole_group), axis);
        [[fallthrough]];
      case Query::LocalSize:
        if (facts_.local_size) return llvm::ConstantInt::get(index_, (*facts_.local_size)[axis]);
        return special_register("ntid", axis);
      case Query::GroupCount:
        return field(offsetof(LaunchRecord, group_count), axis);
      case Query::GlobalOffset:
        if (facts_.zero_global_offset) return llvm::ConstantInt::get(index_, 0);
        return field(offsetof(LaunchRecord, global_offset), axis);
      case Query::Dimensions:
        return load(builder_.getInt16Ty(), record_ + offsetof(LaunchRecord, dimensions));
      case Query::SubGroupSize:
      case Query::LocalIndex:
      case Query::Arena:
        break;
    }
    fail(ErrorKind::Internal, "Lowering left a query that a GPU cannot answer.");
  }

  llvm::IRBuilder<> builder_;
  llvm::Function& entry_;
  uint64_t record_;
  uint64_t moved_local_bytes_;
  const LaunchFacts& facts_;
  bool merges_groups_;
  llvm::IntegerType* index_;
  llvm::GlobalVariable* dynamic_local_ = nullptr;
};

llvm::Function& declare_entry(llvm::Function& function, const KernelInfo& kernel,
                              const LaunchFacts& facts) {
  llvm::LLVMContext& context = function.getContext();
  llvm::IRBuilder<> types(context);
  function.setName("");
  auto* entry =
      llvm::Function::Create(llvm::FunctionType::get(types.getVoidTy(), {types.getPtrTy()}, false),
                             llvm::GlobalValue::ExternalLinkage, entry_name, function.getParent());
  entry->setCallingConv(llvm::CallingConv::PTX_Kernel);
  entry->setConvergent();
  entry->setDoesNotThrow();
  entry->addParamAttrs(
      0, llvm::AttrBuilder(context)
             .addByValAttr(llvm::ArrayType::get(types.getInt8Ty(), parameter_bytes(kernel)))
             .addAlignmentAttr(block_alignment)
             .addAttribute("nvvm.grid_constant"));

  if (facts.local_size && volume(*facts.local_size) <= max_block_threads) {
    entry->addFnAttr("nvvm.reqntid", fmt::format("{}", fmt::join(*facts.local_size, ",")));
  } else if (facts.uneven_groups || std::ranges::any_of(kernel.parameters, &Parameter::is_fixed)) {
    // Programs ask for the largest group before they give the images or the sizes, and the answer
    // comes from other code.
    const uint64_t most =
        kernel.required_local_size ? volume(*kernel.required_local_size) : max_block_threads;
    entry->addFnAttr("nvvm.maxntid", std::to_string(std::min(most, max_block_threads)));
  }
  if (const uint64_t limit = function.getFnAttributeAsParsedInteger(max_registers_attribute)) {
    entry->addFnAttr("nvvm.maxnreg",
                     std::to_string(std::clamp(limit, fewest_registers, most_registers)));
  }
  return *entry;
}

// The operand that the instruction approximates a function of, or null.
llvm::Use* approximated_operand(llvm::IntrinsicInst& call) {
  const llvm::StringRef name = call.getCalledFunction()->getName();
  const bool approximate = name.contains(".approx") || name.contains(".div.full");
  return approximate && call.getType()->isFloatTy() ? std::prev(call.arg_end()) : nullptr;
}

}  // namespace

llvm::Function& make_entry(llvm::Function& function, const KernelInfo& kernel,
                           const LaunchFacts& facts, bool merges_groups, bool starts_early) {
  LaunchFacts known = facts;
  known.local_size = facts.group_size(kernel);
  llvm::Function& entry = declare_entry(function, kernel, known);
  if (merges_groups) {
    entry.removeFnAttr("nvvm.reqntid");
    entry.addFnAttr("nvvm.maxntid", std::to_string(merged_block_threads));
  }
  entry.splice(entry.end(), &function);

  const std::vector<llvm::CallInst*> calls = instructions_of<llvm::CallInst>(entry);
  Prologue prologue(entry, kernel, known, merges_groups);
  if (moved_local_bytes(kernel) != 0) prologue.move_local_variables();
  for (auto [argument, parameter] : llvm::zip_equal(function.args(), kernel.parameters)) {
    if (!argument.use_empty()) argument.replaceAllUsesWith(prologue.argument(argument, parameter));
  }
  function.eraseFromParent();

  std::vector<llvm::CallInst*> answered;
  for (llvm::CallInst* call : calls) {
    if (const std::optional<AxisQuery> query = as_query(*call)) {
      call->replaceAllUsesWith(prologue.answer(*query));
      answered.push_back(call);
    } else if (is_barrier(*call)) {
      llvm::IRBuilder<> builder(call);
      builder.CreateIntrinsic(llvm::Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                              {builder.getInt32(0)});
      answered.push_back(call);
    }
  }
  if (starts_early) prologue.wait_for_previous_kernel();
  if (merges_groups) prologue.leave_if_beyond_grid();
  prologue.write_beacon();
  for (llvm::CallInst* call : answered) call->eraseFromParent();
  return entry;
}

void hide_approximated_constants(llvm::Function& entry, const KernelInfo& kernel) {
  for (llvm::IntrinsicInst* call : instructions_of<llvm::IntrinsicInst>(entry)) {
    llvm::Use* operand = approximated_operand(*call);
    if (operand == nullptr || !llvm::isa<llvm::ConstantFP>(*operand)) continue;
    Value* zero = Prologue(entry, kernel, {}).zero();
    llvm::IRBuilder<> builder(call);
    Value* bits = builder.CreateXor(zero, builder.CreateBitCast(*operand, builder.getInt32Ty()));
    operand->set(builder.CreateBitCast(bits, builder.getFloatTy()));
  }
}

}  // namespace plait::compiler::nvptx
