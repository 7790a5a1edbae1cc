#include "compiler/frontend/spirv/frame.hpp"

#include "base/error.hpp"
#include "compiler/frontend/spirv/scope.hpp"

namespace plait::compiler::spirv {
namespace {

constexpr unsigned deepest_call = 256;
constexpr uint64_t most_instructions = 1 << 22;

class InlinedCall final : public Scope {
 public:
  InlinedCall(Frame& frame, unsigned depth)
      : Scope(frame.shader.declarations, frame.shader.builder), frame_(frame), depth_(depth) {}

  const Value& value(Id id) override {
    frame_.unpark(id);
    return frame_.value(id);
  }

  void define(const Instruction& instruction, Scalars scalars) override {
    frame_.define(instruction, std::move(scalars));
  }

  void translate(const Instruction& instruction) override {
    if (instruction.opcode != spv::OpFunctionCall)
      return translate_instruction(frame_, instruction);
    Frame callee(frame_.shader);
    size_t argument = 1;
    for (const Instruction& parameter : binary().body(instruction[0])) {
      if (parameter.opcode == spv::OpLabel) break;
      if (parameter.opcode != spv::OpFunctionParameter) continue;
      frame_.unpark(instruction[argument]);
      callee.alias(parameter.result, frame_, instruction[argument++]);
    }
    frame_.define(instruction, inline_function(callee, instruction[0], depth_ + 1));
  }

 private:
  Frame& frame_;
  unsigned depth_;
};

}  // namespace

Scalars inline_function(Frame& frame, Id function, unsigned depth) {
  if (depth > deepest_call) unsupported(fmt::format("calls nested over {} deep", deepest_call));
  frame.shader.instructions_read += frame.shader.binary().body(function).size();
  if (frame.shader.instructions_read > most_instructions) {
    unsupported(fmt::format("more than {} instructions, with calls inlined", most_instructions));
  }
  InlinedCall call(frame, depth);
  return translate_body(call, function);
}

const Value& Frame::value(Id id) {
  if (const auto known = values_.find(id); known != values_.end()) return known->second;
  if (!is_constant(shader.binary()[id])) unsupported("a pointer or an image as a value");
  return shader.declarations.constant(id);
}

Pointer Frame::pointer(Id id) {
  if (const auto known = pointers_.find(id); known != pointers_.end()) return known->second;
  if (const auto known = shader.variables.find(id); known != shader.variables.end()) {
    return known->second;
  }
  const Value& address = value(id);
  if (address.type->pointee == 0) malformed("a value is used as a pointer");
  return shader.memory.from_address(address.scalars.front(),
                                    shader.declarations.type(address.type->pointee));
}

void Frame::define(const Instruction& instruction, Scalars scalars) {
  const Type& type = shader.declarations.type(instruction.type);
  if (type.kind == Type::Kind::Handle) unsupported("a pointer or an image as a value");
  if (scalars.size() != type.scalar_count) {
    malformed("the result of " + name_of(instruction.opcode) + " does not fit its type");
  }
  values_[instruction.result] = {&type, std::move(scalars)};
}

void Frame::define(const Instruction& instruction, const Pointer& pointer) {
  pointers_[instruction.result] = pointer;
  if (pointer.bounds != Pointer::Bounds::Unchecked) return;
  define(instruction, Scalars{shader.builder.CreatePtrToInt(shader.memory.address(pointer),
                                                            shader.builder.getInt64Ty())});
}

void Frame::alias(Id id, Frame& owner, Id other) {
  const Type& type = shader.declarations.type(shader.binary()[id].type);
  if (type.kind == Type::Kind::Handle || type.pointee != 0) pointers_[id] = owner.pointer(other);
  if (type.kind != Type::Kind::Handle) values_[id] = owner.value(other);
}

const Pointer* Frame::parked(Id id) const {
  const auto found = parked_.find(id);
  return found != parked_.end() ? &found->second : nullptr;
}

void Frame::unpark(Id id) {
  if (const Pointer* copy = parked(id)) define(shader.binary()[id], shader.memory.load(*copy));
}

}  // namespace plait::compiler::spirv
