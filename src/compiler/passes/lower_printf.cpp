#include "compiler/passes/lower_printf.hpp"

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"
#include "device/print_record.hpp"

namespace plait::compiler {
namespace {

using llvm::Value;
namespace record = print_record;

// The words of one record.
class RecordBuilder {
 public:
  RecordBuilder(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::WeakVH> strings)
      : builder_(builder), strings_(strings) {}

  std::vector<Value*> build(const llvm::CallInst& call) {
    words_ = {nullptr};
    for (Value* argument : call.args()) add_argument(argument);
    words_[0] = builder_.getInt64(words_.size());
    return std::move(words_);
  }

 private:
  void add_header(record::Kind kind, unsigned count) {
    words_.push_back(builder_.getInt64(std::bit_cast<uint64_t>(record::Argument{kind, count})));
  }

  void add_argument(Value* argument) {
    llvm::Type* type = argument->getType();
    if (type->isPointerTy()) {
      add_header(record::Kind::Pointer, 2);
      const bool constant = type->getPointerAddressSpace() == address_space::constant;
      words_.push_back(builder_.CreatePtrToInt(argument, builder_.getInt64Ty()));
      words_.push_back(constant ? locate_string(argument) : builder_.getInt64(record::no_string));
      return;
    }
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    const unsigned lanes = vector != nullptr ? vector->getNumElements() : 1;
    add_header(type->isFPOrFPVectorTy() ? record::Kind::Real : record::Kind::Integer, lanes);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      add_number(vector != nullptr ? builder_.CreateExtractElement(argument, lane) : argument);
    }
  }

  void add_number(Value* number) {
    if (number->getType()->isFloatingPointTy()) {
      number = builder_.CreateBitCast(builder_.CreateFPExt(number, builder_.getDoubleTy()),
                                      builder_.getInt64Ty());
    }
    words_.push_back(number->getType()->isIntegerTy()
                         ? builder_.CreateSExtOrTrunc(number, builder_.getInt64Ty())
                         : builder_.getInt64(0));
  }

  // A pointer that is only known at run time is compared with each string's range.
  Value* locate_string(Value* pointer) {
    const auto reference = [&](size_t index) { return builder_.getInt64(index << 32); };
    if (const auto* exact = llvm::find(strings_, pointer); exact != strings_.end()) {
      return reference(exact - strings_.begin());
    }
    Value* result = builder_.getInt64(record::no_string);
    for (const auto [index, handle] : llvm::enumerate(strings_)) {
      auto* string = llvm::cast_or_null<llvm::GlobalVariable>(handle);
      if (string == nullptr) continue;
      Value* offset = builder_.CreatePtrDiff(builder_.getInt8Ty(), pointer, string);
      Value* size = builder_.getInt64(string->getValueType()->getArrayNumElements());
      result = builder_.CreateSelect(builder_.CreateICmpULT(offset, size),
                                     builder_.CreateOr(reference(index), offset), result);
    }
    return result;
  }

  llvm::IRBuilderBase& builder_;
  llvm::ArrayRef<llvm::WeakVH> strings_;
  std::vector<Value*> words_;
};

void lower_call(llvm::CallInst& call, Value* buffer, llvm::ArrayRef<llvm::WeakVH> strings) {
  llvm::IRBuilder<> builder(&call);
  const std::vector<Value*> words = RecordBuilder(builder, strings).build(call);
  Value* start = builder.CreateAtomicRMW(llvm::AtomicRMWInst::Add, buffer, words[0], llvm::Align(8),
                                         llvm::AtomicOrdering::Monotonic);
  Value* capacity = builder.getInt64(record::capacity);
  Value* fits = builder.CreateICmpULE(builder.CreateAdd(start, words[0]), capacity);
  Value* begins_inside = builder.CreateICmpULT(start, capacity);
  Value* status = builder.CreateSExt(builder.CreateNot(fits), call.getType());

  const auto store_if = [&](Value* condition, llvm::ArrayRef<Value*> values, size_t first) {
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, call.getIterator(), false));
    for (const auto [index, value] : llvm::enumerate(values)) {
      Value* word = builder.CreateAdd(start, builder.getInt64(1 + first + index));
      builder.CreateStore(value, builder.CreateGEP(builder.getInt64Ty(), buffer, word));
    }
  };
  // The size of a record that does not fit tells the reader to stop there.
  store_if(begins_inside, words[0], 0);
  store_if(fits, llvm::ArrayRef(words).drop_front(), 1);
  replace_and_erase(call, status);
}

}  // namespace

bool is_printf(const llvm::Function& function) {
  return function.getName() == "printf" && function.isDeclaration() && function.isVarArg() &&
         function.getReturnType()->isIntegerTy(32);
}

std::vector<llvm::WeakVH> print_string_variables(llvm::Module& module) {
  std::vector<llvm::WeakVH> variables;
  if (module.getFunction("printf") == nullptr) return variables;
  for (llvm::GlobalVariable& variable : module.globals()) {
    const llvm::Type* type = variable.getValueType();
    if (variable.getAddressSpace() == address_space::constant && variable.hasInitializer() &&
        type->isArrayTy() && type->getArrayElementType()->isIntegerTy(8)) {
      variables.emplace_back(&variable);
    }
  }
  return variables;
}

std::vector<std::string> print_strings(llvm::Module& module) {
  std::vector<std::string> strings;
  for (const llvm::WeakVH& variable : print_string_variables(module)) {
    const auto* text = llvm::dyn_cast<llvm::ConstantDataArray>(
        llvm::cast<llvm::GlobalVariable>(variable)->getInitializer());
    strings.emplace_back(text != nullptr ? text->getAsString().rtrim('\0') : "");
  }
  return strings;
}

void lower_printf(llvm::Function& kernel, llvm::ArrayRef<llvm::WeakVH> strings) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(kernel)) {
    const llvm::Function* callee = call->getCalledFunction();
    if (callee != nullptr && is_printf(*callee)) {
      lower_call(*call, kernel.getArg(kernel.arg_size() - 1), strings);
    }
  }
}

}  // namespace plait::compiler
