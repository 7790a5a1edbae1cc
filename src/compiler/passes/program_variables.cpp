#include "compiler/passes/program_variables.hpp"

#include <llvm/IR/ReplaceConstant.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

using namespace llvm;
using Variables = SmallSetVector<GlobalVariable*, 8>;

constexpr StringLiteral first_value_name = "plait.first_value";

bool is_in_program(const GlobalVariable& variable) {
  return variable.hasInitializer() && variable.getAddressSpace() != address_space::local &&
         !variable.getName().starts_with("llvm.") &&
         !variable.getName().starts_with(first_value_name);
}

bool can_point_into(const Type* type, unsigned space) {
  if (!type->isPointerTy()) {
    return any_of(type->subtypes(), [&](const Type* part) { return can_point_into(part, space); });
  }
  const unsigned own = type->getPointerAddressSpace();
  return (own == address_space::generic ? address_space::global : own) == space;
}

const Parameter* find_buffer(const KernelInfo& kernel) {
  const auto found =
      std::ranges::find(kernel.parameters, ParameterRole::Variables, &Parameter::role);
  return found != kernel.parameters.end() ? &*found : nullptr;
}

// Calls `visit` for each variable whose address is in `value`, or whose first value holds `value`.
void for_each_linked(Constant& value, bool upward, function_ref<void(GlobalVariable&)> visit) {
  const auto follow = [&](Value* next) {
    if (auto* variable = dyn_cast<GlobalVariable>(next)) {
      if (is_in_program(*variable)) visit(*variable);
    } else if (isa<ConstantAggregate, ConstantExpr>(next)) {
      for_each_linked(*cast<Constant>(next), upward, visit);
    }
  };
  if (upward) {
    for_each(value.users(), follow);
  } else {
    for_each(value.operand_values(), follow);
  }
}

// Those that can change, the constants that hold their addresses, and those whose addresses they
// can hold, which all kernels must agree on. Other constants stay a part of each kernel's code.
Variables find_variables(llvm::Module& module) {
  Variables found;
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == address_space::global && !variable.isConstant() &&
        is_in_program(variable)) {
      found.insert(&variable);
    }
  }
  const Variables changing = found;
  for (const unsigned space : {address_space::global, address_space::constant}) {
    if (none_of(changing, [&](auto* it) { return can_point_into(it->getValueType(), space); }))
      continue;
    for (GlobalVariable& variable : module.globals()) {
      if (variable.getAddressSpace() == space && is_in_program(variable)) found.insert(&variable);
    }
  }
  for (size_t next = 0; next < found.size(); ++next) {
    for (const bool upward : {true, false}) {
      for_each_linked(*found[next], upward, [&](GlobalVariable& other) { found.insert(&other); });
    }
  }
  return found;
}

void initialize(IRBuilderBase& builder, Value* place, Constant& value) {
  if (value.isNullValue() || isa<UndefValue>(value)) return;
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  const DataLayout& layout = module.getDataLayout();
  Type* type = value.getType();
  if (!type->isAggregateType()) {
    builder.CreateAlignedStore(&value, place, Align());
  } else if (value.needsRelocation()) {
    for (const unsigned index : seq(value.getNumOperands())) {
      initialize(builder, builder.CreateConstGEP2_32(type, place, 0, index),
                 *value.getAggregateElement(index));
    }
  } else {
    auto* table = new GlobalVariable(module, type, true, GlobalValue::InternalLinkage, &value,
                                     first_value_name, nullptr, {}, address_space::constant);
    builder.CreateMemCpy(place, Align(), table, Align(), layout.getTypeAllocSize(type));
  }
}

}  // namespace

ProgramVariables::ProgramVariables(llvm::Module& module) : module_(module) {
  const Variables found = find_variables(module);
  if (found.empty()) return;
  const DataLayout& layout = module.getDataLayout();
  for (GlobalVariable& variable : module.globals()) {
    if (!found.contains(&variable)) continue;
    const Align alignment = variable.getPointerAlignment(layout);
    alignment_ = std::max(alignment_, alignment.value());
    const uint64_t offset = std::max(bytes_, alignTo(bytes_, alignment));
    places_.push_back({&variable, offset});
    bytes_ = SaturatingAdd(offset,
                           std::max<uint64_t>(layout.getTypeAllocSize(variable.getValueType()), 1));
  }
  bytes_ = SaturatingAdd(bytes_, alignment_ - memory_alignment);
}

bool ProgramVariables::contains(const GlobalObject& object) const {
  return any_of(places_, [&](const Place& place) { return place.variable == &object; });
}

// Two kernels, because a constructor takes constant memory to be unchanging.
bool ProgramVariables::add_initializers() const {
  IRBuilder<> builder(module_.getContext());
  const auto add_kernel = [&](StringRef name, function_ref<void()> emit) {
    Function* kernel = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                        GlobalValue::ExternalLinkage, name, module_);
    builder.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", kernel));
    emit();
    builder.CreateRetVoid();
    const bool is_needed = kernel->getInstructionCount() > 1;
    if (is_needed) kernel->setCallingConv(CallingConv::SPIR_KERNEL);
    return is_needed;
  };
  const bool has_values = add_kernel("__plait_initialize", [&] {
    for (const Place& place : places_) {
      initialize(builder, place.variable, *cast<GlobalVariable>(place.variable)->getInitializer());
    }
  });
  const bool has_constructors = add_kernel("__plait_construct", [&] {
    for (Function* constructor : constructors_of(module_)) builder.CreateCall(constructor);
  });
  return has_values || has_constructors;
}

void ProgramVariables::keep_strings(ArrayRef<WeakVH> strings, const KernelInfo& kernel) const {
  if (find_buffer(kernel) == nullptr) return;
  for (const WeakVH& string : strings) {
    auto* variable = cast_or_null<GlobalVariable>(string);
    if (variable != nullptr && contains(*variable))
      variable->setLinkage(GlobalValue::ExternalLinkage);
  }
}

void ProgramVariables::move_to_buffer(Function& function, const KernelInfo& kernel) const {
  const Parameter* buffer = find_buffer(kernel);
  if (buffer == nullptr) return;
  SmallVector<Constant*> used;
  for (const Place& place : places_) {
    if (place.variable == nullptr) continue;
    used.push_back(cast<Constant>(place.variable));
    cast<GlobalVariable>(place.variable)->setInitializer(nullptr);
  }
  convertUsersOfConstantsToInstructions(used);
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* start = function.getArg(buffer - kernel.parameters.data());
  if (alignment_ > memory_alignment) {
    Value* gap = builder.CreateNeg(builder.CreatePtrToInt(start, builder.getInt64Ty()));
    start = builder.CreateInBoundsPtrAdd(start, builder.CreateAnd(gap, alignment_ - 1));
  }
  for (const Place& place : places_) {
    auto* variable = cast_or_null<GlobalVariable>(place.variable);
    if (variable == nullptr) continue;
    Value* address = builder.CreateInBoundsPtrAdd(start, builder.getInt64(place.offset));
    variable->removeDeadConstantUsers();
    variable->replaceAllUsesWith(builder.CreateAddrSpaceCast(address, variable->getType()));
    variable->eraseFromParent();
  }
}

std::vector<Function*> constructors_of(const llvm::Module& module) {
  const GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  if (list == nullptr || !list->hasInitializer()) return {};
  std::multimap<uint64_t, Function*> by_priority;
  for (const Value* item : list->getInitializer()->operand_values()) {
    const auto* entry = cast<Constant>(item);
    if (auto* function = dyn_cast<Function>(entry->getAggregateElement(1)->stripPointerCasts())) {
      by_priority.emplace(entry->getAggregateElement(0U)->getUniqueInteger().getZExtValue(),
                          function);
    }
  }
  std::vector<Function*> functions;
  append_range(functions, make_second_range(by_priority));
  return functions;
}

}  // namespace plait::compiler
