#include "compiler/passes/keep_calls.hpp"

#include "base/log.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

using namespace llvm;

// In instructions. A call costs the vectorizer its lanes, so only kernels that would take many
// seconds to compile get any, and then only where one saves much.
constexpr double largest_inlined_kernel = 150'000;
constexpr double smallest_kept_function = 300;
constexpr double least_saving = 5'000;
// A kept function's variables lie on the stack of a thread that may be the program's.
constexpr double most_stack_bytes = 64 * 1024;

bool is_local(const Type* type) {
  return type->isPointerTy() && type->getPointerAddressSpace() == address_space::local;
}

// Whether lowering leaves this operand alone, as it does tables but not variables.
bool is_plain_operand(const Value* value, bool tables_may_move) {
  if (value->getType()->isTargetExtTy()) return false;
  if (const auto* variable = dyn_cast<GlobalVariable>(value)) {
    return variable->isConstant() && !tables_may_move;
  }
  if (!isa<Constant>(value) || isa<Function>(value)) return true;
  return !is_local(value->getType()) &&
         all_of(cast<Constant>(value)->operand_values(),
                [&](const Value* part) { return is_plain_operand(part, tables_may_move); });
}

bool is_plain(const Instruction& instruction, bool tables_may_move) {
  if (instruction.isAtomic() || instruction.isVolatile()) return false;
  if (isa<AddrSpaceCastInst>(instruction) &&
      (is_local(instruction.getType()) || is_local(instruction.getOperand(0)->getType()))) {
    return false;
  }
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    const Function* callee = call->getCalledFunction();
    if (callee == nullptr) return false;
    if (callee->isDeclaration() && (!callee->isIntrinsic() || callee->isConvergent())) return false;
  }
  return all_of(instruction.operand_values(),
                [&](const Value* operand) { return is_plain_operand(operand, tables_may_move); });
}

class CallTree {
 public:
  CallTree(Function& kernel, bool tables_may_move) { add(kernel, tables_may_move); }

  // The instructions that there will be after inlining.
  double measure() {
    double total = 0;
    for (Node& node : nodes_) {
      node.copies = &node == &nodes_.back() ? 1 : 0;
      node.inlined_size = node.size;
      for (const size_t callee : node.callees) {
        if (!is_kept(*nodes_[callee].function)) node.inlined_size += nodes_[callee].inlined_size;
      }
    }
    for (Node& node : reverse(nodes_)) {
      if (is_kept(*node.function)) node.copies = 1;
      for (const size_t callee : node.callees) nodes_[callee].copies += node.copies;
      total += node.copies * node.size;
    }
    return total;
  }

  // As last measured. Null if no function is worth keeping.
  Function* most_repeated() const {
    const auto saving = [](const Node& node) {
      const bool can_keep = node.is_plain && node.inlined_size >= smallest_kept_function &&
                            node.stack_bytes <= most_stack_bytes &&
                            none_of(node.function->getFunctionType()->subtypes(),
                                    std::mem_fn(&Type::isAggregateType));
      return can_keep ? (node.copies - 1) * node.inlined_size : 0;
    };
    const Node& best = *std::ranges::max_element(nodes_, {}, saving);
    return saving(best) >= least_saving ? best.function : nullptr;
  }

 private:
  struct Node {
    Function* function = nullptr;
    SmallVector<size_t> callees;  // One for each call.
    double size = 0;
    double stack_bytes = 0;  // This and the next include the callees.
    bool is_plain = true;
    double inlined_size = 0;
    double copies = 0;
  };

  size_t add(Function& function, bool tables_may_move) {
    if (const auto known = places_.find(&function); known != places_.end()) return known->second;
    Node node{.function = &function};
    for (const Instruction& instruction : instructions(function)) {
      ++node.size;
      node.is_plain &= is_plain(instruction, tables_may_move);
      if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) {
        const auto bytes = variable->getAllocationSize(function.getDataLayout());
        node.is_plain &= bytes.has_value();
        node.stack_bytes += bytes ? bytes->getFixedValue() : 0;
      }
      const auto* call = dyn_cast<CallInst>(&instruction);
      Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee == nullptr || callee->isDeclaration()) continue;
      node.callees.push_back(add(*callee, tables_may_move));
      node.is_plain &= nodes_[node.callees.back()].is_plain;
      node.stack_bytes += nodes_[node.callees.back()].stack_bytes;
    }
    nodes_.push_back(std::move(node));
    return places_[&function] = nodes_.size() - 1;
  }

  std::vector<Node> nodes_;  // Callees come before their callers.
  DenseMap<const Function*, size_t> places_;
};

// The function is external, so that no fact of a variant reaches it. It promises nothing about
// memory, so that the vectorizer calls it once for each work-item that is on.
void keep(Function& function, unsigned number) {
  function.setName("plait_kept_" + Twine(number));
  function.setLinkage(GlobalValue::ExternalLinkage);
  function.setDSOLocal(true);
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  function.addFnAttr(Attribute::NoInline);
  function.setDoesNotThrow();
  for (User* user : function.users()) {
    if (auto* call = dyn_cast<CallInst>(user)) {
      call->setAttributes(call->getAttributes().removeFnAttributes(function.getContext()));
    }
  }
}

}  // namespace

void keep_calls(Function& kernel, const KernelInfo& info) {
  // The steps for these need to see all of the code at once.
  if (info.shader || kernel.hasFnAttribute(by_hand_attribute) ||
      std::ranges::any_of(info.parameters, &Parameter::is_fixed)) {
    return;
  }
  CallTree tree(
      kernel, std::ranges::count(info.parameters, ParameterRole::Variables, &Parameter::role) != 0);
  for (unsigned number = 0; tree.measure() > largest_inlined_kernel; ++number) {
    Function* function = tree.most_repeated();
    if (function == nullptr) break;
    log(LogLevel::Detail, "{}: {} is called, not inlined.", info.name, function->getName().str());
    keep(*function, number);
  }
}

bool is_kept(const Function& function) {
  return function.hasFnAttribute(Attribute::NoInline) && !function.isDeclaration();
}

bool is_kept_call(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && call->getCalledFunction() != nullptr &&
         is_kept(*call->getCalledFunction());
}

void for_each_body(Function& kernel, function_ref<void(Function&)> step) {
  for (Function& function : *kernel.getParent()) {
    if (&function == &kernel || is_kept(function)) step(function);
  }
}

}  // namespace plait::compiler
