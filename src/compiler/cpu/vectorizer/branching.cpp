#include "compiler/cpu/vectorizer/branching.hpp"

#include <llvm/IR/MDBuilder.h>

namespace plait::compiler::cpu {

using namespace llvm;

BasicBlock* make_block(IRBuilderBase& builder, const Twine& name) {
  return BasicBlock::Create(builder.getContext(), name, builder.GetInsertBlock()->getParent());
}

void emit_if(IRBuilderBase& builder, Value* condition, function_ref<void()> body) {
  if (condition == builder.getTrue()) return body();
  BasicBlock* then = make_block(builder, "then");
  BasicBlock* after = make_block(builder, "after");
  builder.CreateCondBr(condition, then, after);
  builder.SetInsertPoint(then);
  body();
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

Value* choose(IRBuilderBase& builder, Value* condition, function_ref<Value*()> usual,
              function_ref<Value*()> rare) {
  BasicBlock* usual_block = make_block(builder, "usual");
  BasicBlock* rare_block = make_block(builder, "rare");
  BasicBlock* after = make_block(builder, "chosen");
  builder.CreateCondBr(condition, usual_block, rare_block,
                       MDBuilder(builder.getContext()).createBranchWeights(16, 1));
  PHINode* result = nullptr;
  for (const auto& [block, emit] : {std::pair(usual_block, usual), std::pair(rare_block, rare)}) {
    builder.SetInsertPoint(block);
    if (Value* value = emit()) {
      if (result == nullptr) result = PHINode::Create(value->getType(), 2, "", after);
      result->addIncoming(value, builder.GetInsertBlock());
    }
    builder.CreateBr(after);
  }
  builder.SetInsertPoint(after);
  return result;
}

void emit_loop(IRBuilderBase& builder, Value* start, Value* end,
               function_ref<Value*(Value*)> body) {
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* header = make_block(builder, "loop");
  builder.CreateBr(header);
  builder.SetInsertPoint(header);
  PHINode* index = builder.CreatePHI(start->getType(), 2, "index");
  index->addIncoming(start, before);
  Value* next = body(index);
  index->addIncoming(next, builder.GetInsertBlock());
  BasicBlock* after = make_block(builder, "done");
  builder.CreateCondBr(builder.CreateICmpULT(next, end), header, after);
  builder.SetInsertPoint(after);
}

}  // namespace plait::compiler::cpu
