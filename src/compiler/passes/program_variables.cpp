#include "compiler/passes/program_variables.hpp"

#include <llvm/IR/ReplaceConstant.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

using namespace llvm;
using Variables = SmallSetVector<GlobalVariable*, 8>;

bool is_in_program(const GlobalVariable& variable) {
  return variable.hasInitializer() && !variable.getName().starts_with("llvm.");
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

// Those that can change, the constants that hold their addresses, and the global ones whose
// addresses they hold. Other constants stay a part of each kernel's code.
Variables find_variables(llvm::Module& module) {
  Variables found;
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == address_space::global && !variable.isConstant() &&
        is_in_program(variable)) {
      found.insert(&variable);
    }
  }
  for (size_t next = 0; next < found.size(); ++next) {
    for_each_linked(*found[next], true, [&](GlobalVariable& holder) { found.insert(&holder); });
    for_each_linked(*found[next], false, [&](GlobalVariable& target) {
      if (target.getAddressSpace() == address_space::global) found.insert(&target);
    });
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
    auto* table = new GlobalVariable(module, type, true, GlobalValue::InternalLinkage, &value, "",
                                     nullptr, {}, address_space::constant);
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
    const uint64_t offset = std::max(bytes_, alignTo(bytes_, variable.getPointerAlignment(layout)));
    places_.push_back({&variable, offset});
    bytes_ = SaturatingAdd(offset,
                           std::max<uint64_t>(layout.getTypeAllocSize(variable.getValueType()), 1));
  }
}

bool ProgramVariables::contains(const GlobalObject& object) const {
  return any_of(places_, [&](const Place& place) { return place.variable == &object; });
}

Function* ProgramVariables::add_initializer() const {
  IRBuilder<> builder(module_.getContext());
  Function* kernel = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                      GlobalValue::ExternalLinkage, "__plait_initialize", module_);
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  builder.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", kernel));
  for (const Place& place : places_) {
    initialize(builder, place.variable, *cast<GlobalVariable>(place.variable)->getInitializer());
  }
  for (Function* constructor : constructors_of(module_)) builder.CreateCall(constructor);
  builder.CreateRetVoid();
  return kernel->getInstructionCount() > 1 ? kernel : nullptr;
}

void ProgramVariables::move_to_buffer(Function& function, const KernelInfo& kernel) const {
  const auto buffer =
      std::ranges::find(kernel.parameters, ParameterRole::Variables, &Parameter::role);
  if (buffer == kernel.parameters.end()) return;
  SmallVector<Constant*> used;
  for (const Place& place : places_) {
    if (place.variable == nullptr) continue;
    used.push_back(cast<Constant>(place.variable));
    cast<GlobalVariable>(place.variable)->setInitializer(nullptr);
  }
  convertUsersOfConstantsToInstructions(used);
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (const Place& place : places_) {
    auto* variable = cast_or_null<GlobalVariable>(place.variable);
    if (variable == nullptr) continue;
    Value* address = builder.CreateInBoundsPtrAdd(
        function.getArg(buffer - kernel.parameters.begin()), builder.getInt64(place.offset));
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
