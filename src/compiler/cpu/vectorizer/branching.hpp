// Structured control flow, emitted at the end of the builder's block.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace plait::compiler::cpu {

llvm::BasicBlock* make_block(llvm::IRBuilderBase& builder, const llvm::Twine& name);

void emit_if(llvm::IRBuilderBase& builder, llvm::Value* condition, llvm::function_ref<void()> body);

// The value of `usual` if `condition` holds, else that of `rare`. Both may return null.
llvm::Value* choose(llvm::IRBuilderBase& builder, llvm::Value* condition,
                    llvm::function_ref<llvm::Value*()> usual,
                    llvm::function_ref<llvm::Value*()> rare);

// do { index = body(index); } while (index < end), from `start`.
void emit_loop(llvm::IRBuilderBase& builder, llvm::Value* start, llvm::Value* end,
               llvm::function_ref<llvm::Value*(llvm::Value*)> body);

}  // namespace plait::compiler::cpu
