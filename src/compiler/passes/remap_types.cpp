#include "compiler/passes/remap_types.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

class TypeMap final : public llvm::ValueMapTypeRemapper {
 public:
  TypeMap(llvm::Type* from, llvm::Type* to) : known_{{from, to}} {}

  llvm::Type* remapType(llvm::Type* type) override {
    if (llvm::Type* known = known_.lookup(type)) return known;
    llvm::Type* result = rebuild(type);
    return known_[type] = result;
  }

 private:
  llvm::Type* rebuild(llvm::Type* type) {
    llvm::SmallVector<llvm::Type*> parts;
    for (llvm::Type* part : type->subtypes()) parts.push_back(remapType(part));
    if (llvm::equal(parts, type->subtypes())) return type;
    if (auto* array = llvm::dyn_cast<llvm::ArrayType>(type)) {
      return llvm::ArrayType::get(parts[0], array->getNumElements());
    }
    if (auto* vector = llvm::dyn_cast<llvm::VectorType>(type)) {
      return llvm::VectorType::get(parts[0], vector);
    }
    if (auto* function = llvm::dyn_cast<llvm::FunctionType>(type)) {
      return llvm::FunctionType::get(parts[0], llvm::ArrayRef(parts).drop_front(),
                                     function->isVarArg());
    }
    return llvm::StructType::get(type->getContext(), parts,
                                 llvm::cast<llvm::StructType>(type)->isPacked());
  }

  llvm::DenseMap<llvm::Type*, llvm::Type*> known_;
};

// The result is null if the old one can stay.
llvm::GlobalVariable* retype(llvm::GlobalVariable& old, TypeMap& types) {
  llvm::Type* contents = types.remapType(old.getValueType());
  llvm::Type* pointer = types.remapType(old.getType());
  if (contents == old.getValueType() && pointer == old.getType()) return nullptr;
  auto* variable =
      new llvm::GlobalVariable(*old.getParent(), contents, old.isConstant(), old.getLinkage(),
                               nullptr, "", &old, {}, pointer->getPointerAddressSpace());
  variable->copyAttributesFrom(&old);
  return variable;
}

llvm::Function* retype(llvm::Function& old, TypeMap& types, llvm::ValueToValueMapTy& values) {
  auto* type = llvm::cast<llvm::FunctionType>(types.remapType(old.getFunctionType()));
  if (type == old.getFunctionType()) return nullptr;
  auto* function = llvm::Function::Create(type, old.getLinkage(), "", old.getParent());
  function->copyAttributesFrom(&old);
  function->copyMetadata(&old, 0);
  function->splice(function->end(), &old);
  for (auto [from, to] : llvm::zip(old.args(), function->args())) values[&from] = &to;
  return function;
}

// The name of an intrinsic spells out its types.
void rename_intrinsics(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    function.updateAfterNameChange();  // `takeName` does not look for an intrinsic's name.
    if (const auto renamed = llvm::Intrinsic::remangleIntrinsicFunction(&function)) {
      function.replaceAllUsesWith(*renamed);
      function.eraseFromParent();
    }
  }
}

}  // namespace

void remap_type(llvm::Module& module, llvm::Type* from, llvm::Type* to) {
  TypeMap types(from, to);
  llvm::ValueToValueMapTy values;
  std::vector<llvm::GlobalObject*> replaced;
  const auto replace = [&](llvm::GlobalObject& old, llvm::GlobalObject* fresh) {
    if (fresh == nullptr) return;
    fresh->takeName(&old);
    values[&old] = fresh;
    replaced.push_back(&old);
  };
  const auto variables = llvm::to_vector(llvm::make_pointer_range(module.globals()));
  for (llvm::GlobalVariable* variable : variables) replace(*variable, retype(*variable, types));
  for (llvm::Function& function : module) replace(function, retype(function, types, values));

  llvm::ValueMapper mapper(
      values, llvm::RF_IgnoreMissingLocals | llvm::RF_ReuseAndMutateDistinctMDs, &types);
  for (llvm::GlobalVariable* old : variables) {
    if (!old->hasInitializer()) continue;
    llvm::Constant* initializer = mapper.mapConstant(*old->getInitializer());
    old->setInitializer(nullptr);
    llvm::cast<llvm::GlobalVariable>(mapper.mapConstant(*old))->setInitializer(initializer);
  }
  for (llvm::Function& function : module) mapper.remapFunction(function);

  values.clear();
  for (llvm::GlobalObject* old : replaced) {
    old->removeDeadConstantUsers();
    old->eraseFromParent();
  }
  rename_intrinsics(module);
}

void remap_address_space(llvm::Module& module, unsigned from, unsigned to) {
  remap_type(module, llvm::PointerType::get(module.getContext(), from),
             llvm::PointerType::get(module.getContext(), to));
  for (llvm::AddrSpaceCastInst* cast : instructions_of<llvm::AddrSpaceCastInst>(module)) {
    if (cast->getSrcTy() == cast->getDestTy()) replace_and_erase(*cast, cast->getPointerOperand());
  }
}

}  // namespace plait::compiler
