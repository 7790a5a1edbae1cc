// Blocks, branches and phis.
#include <set>

#include "base/bytes.hpp"
#include "compiler/frontend/spirv/scope.hpp"

namespace plait::compiler::spirv {
namespace {

struct Block {
  Instructions code;
  uint32_t loop_control = 0;
  llvm::BasicBlock* first = nullptr;  // Null until something branches here.
  llvm::BasicBlock* last = nullptr;   // Checked accesses cut a block into several.
};

struct Return {
  llvm::BasicBlock* from = nullptr;
  Scalars result;
};

void add_unroll_hint(llvm::Instruction& back_edge, uint32_t loop_control) {
  if ((loop_control & (spv::LoopControlUnrollMask | spv::LoopControlDontUnrollMask)) == 0) return;
  llvm::LLVMContext& context = back_edge.getContext();
  const char* hint = (loop_control & spv::LoopControlUnrollMask) != 0 ? "llvm.loop.unroll.enable"
                                                                      : "llvm.loop.unroll.disable";
  llvm::MDNode* loop = llvm::MDNode::getDistinct(
      context, {nullptr, llvm::MDNode::get(context, llvm::MDString::get(context, hint))});
  loop->replaceOperandWith(0, loop);
  back_edge.setMetadata(llvm::LLVMContext::MD_loop, loop);
}

// Reads only the blocks that can be reached, which leaves out what specialization has turned off.
class BodyReader {
 public:
  BodyReader(Scope& scope, Id function)
      : scope_(scope), builder_(scope.builder), home_(*builder_.GetInsertBlock()->getParent()) {
    const Instructions body = scope.binary().body(function);
    for (const auto [at, instruction] : llvm::enumerate(body)) {
      if (instruction.opcode != spv::OpLabel) continue;
      numbers_[instruction.result] = blocks_.size();
      blocks_.push_back({body.subspan(at + 1)});
    }
    if (blocks_.empty()) unsupported("a function with no body");
  }

  Scalars run(const Type& result_type) {
    blocks_.front().first = builder_.GetInsertBlock();
    pending_.insert(0);
    while (!pending_.empty()) {
      current_ = pending_.extract(pending_.begin()).value();
      translate_block();
    }
    for (const auto& [instruction, phis] : phis_) complete_phi(*instruction, phis);
    return join_returns(result_type);
  }

 private:
  llvm::BasicBlock* new_block() {
    return llvm::BasicBlock::Create(builder_.getContext(), "", &home_);
  }

  llvm::BasicBlock* target(Id label) {
    const size_t number = numbers_.lookup(label);
    Block& block = blocks_[number];
    if (block.first == nullptr) {
      block.first = new_block();
      pending_.insert(number);
    } else if (number <= current_) {
      closed_loop_control_ |= block.loop_control;
    }
    return block.first;
  }

  void translate_block() {
    Block& block = blocks_[current_];
    builder_.SetInsertPoint(block.first);
    closed_loop_control_ = 0;
    for (const Instruction& instruction : block.code) {
      if (!instruction.is_ignorable() && !translate(instruction)) break;
    }
    block.last = builder_.GetInsertBlock();
    if (closed_loop_control_ != 0) add_unroll_hint(block.last->back(), closed_loop_control_);
  }

  // Returns whether the block goes on.
  bool translate(const Instruction& instruction) {
    switch (instruction.opcode) {
      case spv::OpSelectionMerge:
        return true;
      case spv::OpLoopMerge:
        blocks_[current_].loop_control = instruction[2];
        return true;
      case spv::OpPhi:
        begin_phi(instruction);
        return true;
      case spv::OpBranch:
        builder_.CreateBr(target(instruction[0]));
        return false;
      case spv::OpBranchConditional:
        branch(scope_.value(instruction[0]).scalars.front(), instruction[1], instruction[2]);
        return false;
      case spv::OpSwitch:
        branch_by_cases(instruction);
        return false;
      case spv::OpReturn:
        returns_.push_back({builder_.GetInsertBlock(), {}});
        return false;
      case spv::OpReturnValue:
        returns_.push_back({builder_.GetInsertBlock(), scope_.value(instruction[0]).scalars});
        return false;
      case spv::OpUnreachable:
        builder_.CreateRet(home_.getReturnType()->isVoidTy()
                               ? nullptr
                               : llvm::Constant::getNullValue(home_.getReturnType()));
        return false;
      default:
        scope_.translate(instruction);
        return true;
    }
  }

  void branch(llvm::Value* condition, Id if_true, Id if_false) {
    if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
      builder_.CreateBr(target(known->isOne() ? if_true : if_false));
      return;
    }
    llvm::BasicBlock* first = target(if_true);
    builder_.CreateCondBr(condition, first, target(if_false));
  }

  void branch_by_cases(const Instruction& instruction) {
    llvm::Value* selector = scope_.value(instruction[0]).scalars.front();
    llvm::SwitchInst* choice = builder_.CreateSwitch(selector, target(instruction[1]));
    const unsigned bits = selector->getType()->getIntegerBitWidth();
    const size_t words = divide_up(bits, 32);
    for (size_t at = 2; at < instruction.operands.size(); at += words + 1) {
      const uint64_t literal = llvm::Make_64(words > 1 ? instruction[at + 1] : 0, instruction[at]);
      llvm::ConstantInt* value = builder_.getInt(llvm::APInt(64, literal).trunc(bits));
      if (choice->findCaseValue(value) != choice->case_default())
        malformed("OpSwitch repeats a case");
      choice->addCase(value, target(instruction[at + words]));
    }
  }

  Scalars create_phis(const Type& type) {
    Scalars phis = zeros(type);
    for (llvm::Value*& scalar : phis) scalar = builder_.CreatePHI(scalar->getType(), 2);
    return phis;
  }

  static void add_incoming(const Scalars& phis, const Scalars& values, llvm::BasicBlock* from) {
    for (const auto [phi, value] : llvm::zip(phis, values)) {
      llvm::cast<llvm::PHINode>(phi)->addIncoming(value, from);
    }
  }

  void begin_phi(const Instruction& instruction) {
    const Scalars phis = create_phis(scope_.declarations.type(instruction.type));
    scope_.define(instruction, phis);
    if (!phis.empty()) phis_.emplace_back(&instruction, phis);
  }

  void complete_phi(const Instruction& instruction, const Scalars& phis) {
    llvm::BasicBlock* home = llvm::cast<llvm::PHINode>(phis.front())->getParent();
    for (size_t at = 0; at < instruction.operands.size(); at += 2) {
      llvm::BasicBlock* from = blocks_[numbers_.lookup(instruction[at + 1])].last;
      // There may be no edge any more or, from a switch, several.
      for (auto edges = llvm::count(llvm::predecessors(home), from); edges > 0; --edges) {
        builder_.SetInsertPoint(from->getTerminator());
        add_incoming(phis, scope_.value(instruction[at]).scalars, from);
      }
    }
  }

  Scalars join_returns(const Type& result_type) {
    llvm::BasicBlock* after = new_block();
    builder_.SetInsertPoint(after);
    if (returns_.empty()) return zeros(result_type);
    Scalars phis = create_phis(result_type);
    for (const auto& [from, result] : returns_) {
      llvm::BranchInst::Create(after, from);
      add_incoming(phis, result, from);
    }
    return phis;
  }

  Scope& scope_;
  llvm::IRBuilderBase& builder_;
  llvm::Function& home_;
  std::vector<Block> blocks_;
  llvm::DenseMap<Id, size_t> numbers_;
  std::set<size_t> pending_;
  size_t current_ = 0;
  uint32_t closed_loop_control_ = 0;  // Of a loop whose back edge leaves the current block.
  std::vector<std::pair<const Instruction*, Scalars>> phis_;
  std::vector<Return> returns_;
};

}  // namespace

Scalars translate_body(Scope& scope, Id function) {
  return BodyReader(scope, function).run(scope.declarations.type(scope.binary()[function].type));
}

}  // namespace plait::compiler::spirv
