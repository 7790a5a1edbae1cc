#include <llvm/IR/MDBuilder.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/addresses.hpp"
#include "compiler/passes/apply_facts.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

constexpr llvm::StringLiteral domain_name = "plait.regions";

// A buffer or a local array.
struct Region {
  llvm::MDNode* scope = nullptr;
  bool is_exclusive = false;  // What is written here is reached through no other region.
  bool is_unchanging = false;
};

using Regions = llvm::MapVector<const llvm::Value*, Region>;

Regions find_regions(llvm::Function& function, const KernelInfo& kernel, const LaunchFacts& facts) {
  llvm::MDBuilder builder(function.getContext());
  llvm::MDNode* domain = builder.createAnonymousAliasScopeDomain(domain_name);
  Regions regions;
  const bool has_other_ways_in = kernel.uses_addresses && imports_pointers(function);
  for (auto [argument, parameter] : llvm::zip_equal(function.args(), kernel.parameters)) {
    if (parameter.kind == ParameterKind::Value) continue;
    const bool exclusive = parameter.address_space != AddressSpace::Global ||
                           parameter.role != ParameterRole::User || parameter.is_restrict ||
                           facts.disjoint_buffers;
    const bool read_only = parameter.kind == ParameterKind::Buffer && !parameter.may_write;
    regions[&argument] = {builder.createAnonymousAliasScope(domain), exclusive,
                          exclusive && read_only && !parameter.is_volatile &&
                              (parameter.is_restrict || !has_other_ways_in)};
  }
  for (const llvm::GlobalVariable& variable : function.getParent()->globals()) {
    if (variable.getAddressSpace() != address_space::local) continue;
    regions[&variable] = {builder.createAnonymousAliasScope(domain), true, false};
  }
  return regions;
}

// The regions that `pointer` may point into: all of them known, or none.
llvm::SmallVector<const Region*, 2> regions_of(const llvm::Value* pointer, const Regions& regions) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
  llvm::SmallVector<const Region*, 2> found;
  for (const llvm::Value* object : objects) {
    const auto* region = regions.find(object);
    if (region == regions.end()) return {};
    found.push_back(&region->second);
  }
  return found;
}

void add_scopes(llvm::Instruction& access, llvm::ArrayRef<const Region*> touched,
                const Regions& regions) {
  const bool exclusive = llvm::all_of(touched, std::mem_fn(&Region::is_exclusive));
  llvm::SmallVector<llvm::Metadata*> inside;
  llvm::SmallVector<llvm::Metadata*> outside;
  for (const auto& [base, region] : regions) {
    if (llvm::is_contained(touched, &region)) {
      inside.push_back(region.scope);
    } else if (exclusive || region.is_exclusive) {
      outside.push_back(region.scope);
    }
  }
  llvm::LLVMContext& context = access.getContext();
  access.setMetadata(llvm::LLVMContext::MD_alias_scope, llvm::MDNode::get(context, inside));
  access.setMetadata(llvm::LLVMContext::MD_noalias, llvm::MDNode::get(context, outside));
}

bool is_plain_access(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) && !instruction.isAtomic() &&
         !instruction.isVolatile();
}

}  // namespace

bool has_described_aliasing(const llvm::Instruction& access) {
  const llvm::MDNode* scopes = access.getMetadata(llvm::LLVMContext::MD_alias_scope);
  return scopes != nullptr && llvm::all_of(scopes->operands(), [](const llvm::MDOperand& scope) {
           const llvm::MDNode* domain =
               llvm::AliasScopeNode(llvm::cast<llvm::MDNode>(scope)).getDomain();
           const auto* name = llvm::dyn_cast<llvm::MDString>(domain->operands().back());
           return name != nullptr && name->getString() == domain_name;
         });
}

void describe_aliasing(llvm::Function& function, const KernelInfo& kernel,
                       const LaunchFacts& facts) {
  const Regions regions = find_regions(function, kernel, facts);
  for (llvm::Instruction& access : llvm::instructions(function)) {
    if (!is_plain_access(access)) continue;
    const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&access);
    const auto touched = regions_of(pointer, regions);
    if (!touched.empty()) add_scopes(access, touched, regions);
    const bool unchanging =
        pointer->getType()->getPointerAddressSpace() == address_space::constant ||
        (!touched.empty() && llvm::all_of(touched, std::mem_fn(&Region::is_unchanging)));
    if (unchanging && llvm::isa<llvm::LoadInst>(access)) {
      access.setMetadata(llvm::LLVMContext::MD_invariant_load,
                         llvm::MDNode::get(function.getContext(), {}));
    }
  }
}

}  // namespace plait::compiler
