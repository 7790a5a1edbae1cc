#include "compiler/ir/intrinsics.hpp"

#include <array>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace plait::compiler {
namespace {

constexpr llvm::StringLiteral prefix = "__plait_";
constexpr llvm::StringLiteral barrier_name = "__plait_barrier";
constexpr llvm::StringLiteral unanimous_name = "__plait_unanimous";
constexpr std::array<llvm::StringLiteral, 3> axis_suffixes{"_x", "_y", "_z"};
// In the order of Query.
constexpr std::array<llvm::StringLiteral, 12> query_names{
    "global_id",   "local_id",      "group_id",   "global_size",    "local_size",
    "group_count", "global_offset", "dimensions", "sub_group_size", "enqueued_local_size",
    "local_index", "arena"};
// In the order of SubGroupOperation.
constexpr std::array<llvm::StringLiteral, 3> sub_group_names{
    "__plait_sub_group_ballot", "__plait_sub_group_shuffle", "__plait_sub_group_barrier"};

std::optional<AxisQuery> parse_query(llvm::StringRef name) {
  if (!name.consume_front(prefix)) return std::nullopt;
  const auto* axis = llvm::find(axis_suffixes, name.take_back(2));
  if (axis == axis_suffixes.end()) return std::nullopt;
  const auto* query = llvm::find(query_names, name.drop_back(2));
  if (query == query_names.end()) return std::nullopt;
  return AxisQuery{static_cast<Query>(query - query_names.begin()),
                   static_cast<unsigned>(axis - axis_suffixes.begin())};
}

llvm::StringRef callee_name(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr ? call->getCalledOperand()->getName() : "";
}

void annotate(llvm::Function& function) {
  const bool is_collective = function.getName() == barrier_name ||
                             function.getName() == unanimous_name ||
                             llvm::is_contained(sub_group_names, function.getName());
  if (!is_collective && !parse_query(function.getName())) return;
  function.setAttributes({});
  function.setDoesNotThrow();
  function.setWillReturn();
  if (is_collective) {
    // A result depends on who else is there, so two calls must not be taken for one.
    if (!function.getReturnType()->isVoidTy()) function.setOnlyAccessesInaccessibleMemory();
    function.setConvergent();
    function.addFnAttr(llvm::Attribute::NoMerge);
  } else {
    function.setDoesNotAccessMemory();
    function.setSpeculatable();
    function.setNoSync();
    function.addRetAttr(llvm::Attribute::NoUndef);
  }
}

llvm::CallInst* create_call(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* type) {
  llvm::FunctionCallee callee =
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type);
  auto& function = *llvm::cast<llvm::Function>(callee.getCallee());
  annotate(function);
  llvm::CallInst* call = builder.CreateCall(callee);
  call->setCallingConv(function.getCallingConv());
  return call;
}

}  // namespace

std::optional<AxisQuery> as_query(const llvm::Value& value) {
  return parse_query(callee_name(value));
}

llvm::CallInst* create_query(llvm::IRBuilderBase& builder, Query query, unsigned axis) {
  const std::string name =
      (prefix + query_names[static_cast<size_t>(query)] + axis_suffixes[axis]).str();
  return create_call(builder, name, builder.getInt64Ty());
}

bool is_barrier(const llvm::Value& value) {
  return callee_name(value) == barrier_name;
}

llvm::CallInst* create_barrier(llvm::IRBuilderBase& builder) {
  return create_call(builder, barrier_name, builder.getVoidTy());
}

bool is_unanimous(const llvm::Value& value) {
  return callee_name(value) == unanimous_name;
}

llvm::CallInst* create_unanimous(llvm::IRBuilderBase& builder, llvm::Value* condition) {
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      unanimous_name, builder.getInt1Ty(), builder.getInt1Ty());
  annotate(*llvm::cast<llvm::Function>(callee.getCallee()));
  return builder.CreateCall(callee, condition);
}

std::optional<SubGroupOperation> as_sub_group_operation(const llvm::Value& value) {
  const auto* name = llvm::find(sub_group_names, callee_name(value));
  if (name == sub_group_names.end()) return std::nullopt;
  return static_cast<SubGroupOperation>(name - sub_group_names.begin());
}

bool uses_sub_groups(const llvm::Function& function) {
  return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
    return as_sub_group_operation(instruction).has_value();
  });
}

bool cooperates(const llvm::Function& function) {
  const auto is_local = [](const llvm::Value* value) {
    if (!value->getType()->isPointerTy()) return false;
    // A constant may be a generic pointer to a local variable.
    if (llvm::isa<llvm::ConstantExpr>(value)) value = llvm::getUnderlyingObject(value);
    return value->getType()->getPointerAddressSpace() == address_space::local;
  };
  return uses_sub_groups(function) ||
         llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
           return is_barrier(instruction) || llvm::any_of(instruction.operands(), is_local);
         });
}

void annotate_intrinsics(llvm::Module& module) {
  for (llvm::Function& function : module) annotate(function);
  // Clang marks every call as convergent, which would pin the queries in place.
  for (llvm::Function& function : module) {
    if (!parse_query(function.getName())) continue;
    for (llvm::User* user : function.users()) {
      llvm::cast<llvm::CallInst>(user)->removeFnAttr(llvm::Attribute::Convergent);
    }
  }
}

}  // namespace plait::compiler
