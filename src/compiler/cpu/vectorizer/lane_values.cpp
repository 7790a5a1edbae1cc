#include "compiler/cpu/vectorizer/lane_values.hpp"

#include "compiler/cpu/vectorizer/wide_types.hpp"

namespace plait::compiler::cpu {

using namespace llvm;

// Edges are taken after a block has been left or skipped, so phis and branches count as outside.
// An address or a condition is taken apart again wherever it is used.
LaneValues::LaneValues(IRBuilderBase& builder, const Divergence& divergence, const VectorUnit& unit,
                       bool small)
    : builder(builder), divergence(divergence), unit(unit), small(small) {
  for (const BasicBlock* block : divergence.flow().blocks()) {
    for (const Instruction& instruction : reverse(*block)) {
      const bool outlives_block = any_of(instruction.users(), [&](const User* user) {
        const auto& use = *cast<Instruction>(user);
        const bool is_taken_apart = isa<GetElementPtrInst>(use) || use.getType()->isIntegerTy(1);
        return isa<PHINode, BranchInst>(use) || use.getParent() != block ||
               (is_taken_apart && lasting_.contains(&use));
      });
      if (outlives_block) lasting_.insert(&instruction);
    }
  }
}

AllocaInst* LaneValues::variable(Value* value, Form form, unsigned row) {
  AllocaInst*& found = variables_[key(value, form, row)];
  if (found == nullptr) {
    const bool is_wide = form == Wide || form == PassedWide;
    found =
        make_variable(builder, is_wide ? wide_type(value->getType(), lanes()) : value->getType());
  }
  return found;
}

AllocaInst* LaneValues::tile(const Instruction& access, Type* type) {
  AllocaInst*& found = tiles_[&access];
  if (found == nullptr) found = make_variable(builder, type);
  return found;
}

Value* LaneValues::load(Value* value, Form form, unsigned row) {
  AllocaInst* from = variable(value, form, row);
  return builder.CreateAlignedLoad(from->getAllocatedType(), from, from->getAlign(),
                                   value->getName());
}

void LaneValues::store(Value* value, Form form, unsigned row, Value* to) {
  AllocaInst* into = variable(value, form, row);
  builder.CreateAlignedStore(to, into, into->getAlign());
}

Value* LaneValues::get(Value* value, Form form, unsigned row) {
  row %= rows_of(value);
  if (isa<Argument>(value)) return arguments_.at(key(value, form, row));
  if (!isa<Instruction>(value)) return value;
  Value* known = in_block_.lookup(key(value, form, row));
  return known != nullptr ? known : load(value, form, row);
}

void LaneValues::set(Value* value, Form form, unsigned row, Value* to) {
  if (isa<Argument>(value)) {
    arguments_[key(value, form, row)] = to;
    return;
  }
  if (isa<Instruction>(to) && !to->hasName()) to->setName(value->getName());
  if (lasting_.contains(value)) {
    store(value, form, row, to);
  } else {
    in_block_[key(value, form, row)] = to;
  }
}

Value* LaneValues::first(Value* value, unsigned row) {
  if (shape(value).is_linear()) return get(value, First, row);
  return extract_lane(builder, wide(value, row), value->getType(), builder.getInt32(0));
}

Value* LaneValues::wide(Value* value, unsigned row) {
  const Shape known = shape(value);
  if (!known.is_exact()) return get(value, Wide, row);
  Value* start = get(value, First, row);
  if (known.stride == 0) return broadcast(builder, start, lanes());
  if (value->getType()->isPointerTy()) {
    return builder.CreatePtrAdd(start, lane_steps(builder.getInt64Ty(), lanes(), known.stride));
  }
  return builder.CreateAdd(broadcast(builder, start, lanes()),
                           lane_steps(value->getType(), lanes(), known.stride));
}

Mask LaneValues::condition(Value* value) {
  Mask result;
  for (unsigned row = 0; row < divergence.width().rows; ++row) {
    result.rows.push_back(row < rows_of(value) ? wide(value, row) : result.rows.front());
  }
  return result;
}

void LaneValues::set_first(Value* value, unsigned row, Value* form) {
  set(value, First, row, form);
}

void LaneValues::set_wide(Value* value, unsigned row, Value* form) {
  set(value, Wide, row, form);
}

void LaneValues::pass_edge(BasicBlock* from, BasicBlock* to, const Mask* only) {
  for (PHINode& phi : to->phis()) {
    Value* incoming = phi.getIncomingValueForBlock(from);
    if (isa<UndefValue>(incoming)) continue;
    for (unsigned row = 0; row < rows_of(&phi); ++row) {
      // No paths meet at a linear phi, so at most one of its edges has any lane on.
      if (shape(&phi).is_linear()) {
        Value* passed = first(incoming, row);
        if (only != nullptr && !only->has_any) {
          passed = builder.CreateSelect(only->any(builder), passed, load(&phi, PassedFirst, row));
        }
        store(&phi, PassedFirst, row, passed);
      }
      if (!shape(&phi).is_exact()) {
        Value* passed = wide(incoming, row);
        if (only != nullptr) {
          Value* lanes = rows_of(&phi) > 1 ? only->rows[row] : only->merged(builder);
          passed = select_lanes(builder, lanes, passed, load(&phi, PassedWide, row));
        }
        store(&phi, PassedWide, row, passed);
      }
    }
  }
}

void LaneValues::enter(BasicBlock* block) {
  in_block_.clear();
  for (PHINode& phi : block->phis()) {
    for (unsigned row = 0; row < rows_of(&phi); ++row) {
      if (shape(&phi).is_linear()) set_first(&phi, row, load(&phi, PassedFirst, row));
      if (!shape(&phi).is_exact()) set_wide(&phi, row, load(&phi, PassedWide, row));
    }
  }
}

void LaneValues::forget(ArrayRef<BasicBlock*> blocks, const BasicBlock* header,
                        BasicBlock* at) const {
  IRBuilder<> at_start(at, at->begin());
  for (const BasicBlock* block : blocks) {
    for (const Instruction& instruction : *block) {
      for (const Form form : {First, Wide, PassedFirst, PassedWide}) {
        if (block == header && form >= PassedFirst) continue;
        for (unsigned row = 0; row < rows_of(&instruction); ++row) {
          if (AllocaInst* dead = variables_.lookup(key(&instruction, form, row))) {
            at_start.CreateAlignedStore(PoisonValue::get(dead->getAllocatedType()), dead,
                                        dead->getAlign());
          }
        }
      }
    }
  }
}

}  // namespace plait::compiler::cpu
