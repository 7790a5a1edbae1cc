// Runs at build time: pack ARCHIVE LIBCLC OURS... Where both define a function, ours wins.
#include <map>

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/builtins/archive.hpp"
#include "compiler/passes/remap_types.hpp"

namespace plait::compiler {
namespace {

const llvm::ExitOnError exit_on_error("pack: ");

std::unique_ptr<llvm::Module> load(llvm::LLVMContext& context, const char* path) {
  const auto file = exit_on_error(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path)));
  return exit_on_error(llvm::parseBitcodeFile(*file, context));
}

// libclc indexes tables with converted floats, and counts on a GPU's saturating conversion. To LLVM
// an overflow is poison, and on a CPU it would read far outside the table.
void saturate_conversions(llvm::Function& function) {
  for (llvm::Instruction& conversion : llvm::instructions(function)) {
    if (!llvm::isa<llvm::FPToSIInst>(conversion)) continue;
    llvm::IRBuilder<> builder(&conversion);
    llvm::Value* value = conversion.getOperand(0);
    llvm::Type* type = value->getType();
    llvm::APFloat most(type->getScalarType()->getFltSemantics());
    most.convertFromAPInt(
        llvm::APInt::getSignedMaxValue(conversion.getType()->getScalarSizeInBits()), true,
        llvm::RoundingMode::TowardZero);
    value = builder.CreateSelect(builder.CreateFCmpORD(value, value), value,
                                 llvm::Constant::getNullValue(type));
    value = builder.CreateMinNum(value, llvm::ConstantFP::get(type, most));
    conversion.setOperand(0, builder.CreateMaxNum(value, llvm::ConstantFP::get(type, -most)));
  }
}

// Our functions can call the libclc function that they replace, as __libclc_NAME.
void expose_replaced(llvm::Module& libclc, const llvm::Module& ours) {
  for (const llvm::Function& wanted : ours) {
    MangledName mangled(wanted.getName());
    if (!mangled.name.consume_front("__libclc_")) continue;
    if (llvm::Function* original = libclc.getFunction(mangled.renamed(mangled.name.str()))) {
      original->setName(wanted.getName());
    }
  }
}

// libclc is built for NVPTX, whose constant address space is 4. SPIR's is 2.
void adapt_libclc(llvm::Module& libclc) {
  remap_address_space(libclc, 4, 2);
  for (llvm::Function& function : libclc) {
    if (function.isIntrinsic()) continue;
    std::string name = function.getName().str();
    if (const size_t at = name.find("PU3AS4"); at != std::string::npos) {
      function.setName(name.replace(at, 6, "PU3AS2"));
    }
    if (!function.getName().contains("convert_")) saturate_conversions(function);
    function.removeFnAttr("target-features");
    function.removeFnAttr("frame-pointer");
    function.setCallingConv(llvm::CallingConv::SPIR_FUNC);
    for (llvm::User* user : function.users()) {
      llvm::cast<llvm::CallInst>(user)->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    }
  }
}

// Copies functions to a module, with the tables and private functions that they use.
class Extractor final : public llvm::ValueMaterializer {
 public:
  explicit Extractor(llvm::Module& module) : module_(module) {}

  void extract(const llvm::Function& function) {
    pending_.push_back(&function);
    while (!pending_.empty()) copy_body(*pending_.pop_back_val());
  }

  llvm::Value* materialize(llvm::Value* value) override {
    if (const auto* function = llvm::dyn_cast<llvm::Function>(value)) {
      if (function->hasLocalLinkage()) pending_.push_back(function);
      return declare(*function);
    }
    auto* table = llvm::dyn_cast<llvm::GlobalVariable>(value);
    if (table == nullptr) return nullptr;
    auto* copy = new llvm::GlobalVariable(
        module_, table->getValueType(), true, llvm::GlobalValue::InternalLinkage,
        table->getInitializer(), table->getName(), nullptr, {}, table->getAddressSpace());
    copy->setAlignment(table->getAlign());
    return copy;
  }

 private:
  llvm::Function* declare(const llvm::Function& function) {
    llvm::Function* copy = module_.getFunction(function.getName());
    if (copy == nullptr || function.hasLocalLinkage()) {
      copy = llvm::Function::Create(function.getFunctionType(), function.getLinkage(),
                                    function.getName(), module_);
      copy->copyAttributesFrom(&function);
    }
    return copy;
  }

  void copy_body(const llvm::Function& function) {
    if (!copies_.count(&function)) copies_[&function] = declare(function);
    auto* copy = llvm::cast<llvm::Function>(copies_[&function]);
    for (auto [from, to] : llvm::zip(function.args(), copy->args())) copies_[&from] = &to;
    llvm::SmallVector<llvm::ReturnInst*> returns;
    llvm::CloneFunctionInto(copy, &function, copies_, llvm::CloneFunctionChangeType::ClonedModule,
                            returns, "", nullptr, nullptr, this);
  }

  llvm::Module& module_;
  llvm::ValueToValueMapTy copies_;
  llvm::SmallVector<const llvm::Function*> pending_;
};

using Overloads = std::map<llvm::StringRef, const llvm::Function*>;

void write_module(const Overloads& overloads, const llvm::Module& model, llvm::raw_ostream& out) {
  llvm::Module module("builtins", model.getContext());
  module.setTargetTriple(model.getTargetTriple());
  module.setDataLayout(model.getDataLayout());
  Extractor extractor(module);
  for (const auto& [symbol, function] : overloads) extractor.extract(*function);
  if (llvm::verifyModule(module, &llvm::errs())) {
    exit_on_error(llvm::createStringError("broken IR near " + overloads.begin()->first));
  }
  llvm::WriteBitcodeToFile(module, out);
}

void pack(const char* archive, llvm::ArrayRef<char*> inputs) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::vector<std::unique_ptr<llvm::Module>> modules;
  for (const char* path : inputs) modules.push_back(load(context, path));
  adapt_libclc(*modules.front());
  for (const auto& ours : llvm::drop_begin(modules)) expose_replaced(*modules.front(), *ours);

  std::map<llvm::StringRef, Overloads> names;
  for (const auto& module : modules) {
    for (const llvm::Function& function : *module) {
      if (function.isDeclaration() || function.hasLocalLinkage()) continue;
      names[MangledName(function.getName()).name][function.getName()] = &function;
    }
  }

  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  std::vector<ArchiveEntry> entries;
  for (const auto& [name, overloads] : names) {
    const uint32_t start = bitcode.size();
    write_module(overloads, *modules.back(), stream);
    const uint32_t size = bitcode.size() - start;
    for (const auto& [symbol, function] : overloads) {
      entries.push_back({hash_symbol(symbol), start, size});
    }
    bitcode.resize(llvm::alignTo(bitcode.size(), 4));
  }
  std::ranges::sort(entries, {}, &ArchiveEntry::symbol_hash);

  exit_on_error(llvm::writeToOutput(archive, [&](llvm::raw_ostream& out) {
    const uint64_t count = entries.size();
    out.write(reinterpret_cast<const char*>(&count), sizeof count);
    out.write(reinterpret_cast<const char*>(entries.data()), count * sizeof(ArchiveEntry));
    out << bitcode;
    return llvm::Error::success();
  }));
}

}  // namespace
}  // namespace plait::compiler

int main(int argc, char** argv) {
  if (argc < 4) {
    llvm::errs() << "Usage: pack ARCHIVE LIBCLC OURS...\n";
    return 2;
  }
  plait::compiler::pack(argv[1], {argv + 2, argv + argc});
}
