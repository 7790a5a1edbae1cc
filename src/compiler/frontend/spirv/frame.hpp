// The state of a translation. Calls are inlined as they are read, so a pointer never has to become
// a plain address, and a function needs no way to reach the kernel's parameters.
#pragma once

#include "compiler/frontend/spirv/interface.hpp"
#include "compiler/frontend/spirv/memory.hpp"

namespace plait::compiler::spirv {

// What all functions of the shader share.
struct Shader {
  Declarations& declarations;
  const Usage& usage;
  const Interface& interface;
  llvm::Function& kernel;
  llvm::IRBuilderBase& builder;
  Memory memory;
  std::map<Id, Pointer> variables;  // Those outside functions.
  uint64_t instructions_read = 0;

  const Binary& binary() const { return declarations.binary(); }
};

// What the ids mean in one call of a function.
class Frame {
 public:
  explicit Frame(Shader& shader) : shader(shader) {}

  const Value& value(Id id);
  Pointer pointer(Id id);  // Or an image.

  void define(const Instruction& instruction, Scalars scalars);
  void define(const Instruction& instruction, const Pointer& pointer);
  // Gives `id` the meaning that `other` has in `owner`.
  void alias(Id id, Frame& owner, Id other);

  // A large composite stays in private memory of its own, until an instruction needs its scalars.
  void park(Id id, const Pointer& copy) { parked_.insert_or_assign(id, copy); }
  const Pointer* parked(Id id) const;
  void unpark(Id id);

  Shader& shader;

 private:
  std::unordered_map<Id, Value> values_;
  std::unordered_map<Id, Pointer> pointers_;
  std::unordered_map<Id, Pointer> parked_;
};

// Emits the body of a function at the builder's position, and gives its result.
Scalars inline_function(Frame& frame, Id function, unsigned depth);

// Any instruction that is not control flow.
void translate_instruction(Frame& frame, const Instruction& instruction);

// Its parts. Each returns false for an instruction that is not its own.
bool translate_access(Frame& frame, const Instruction& instruction);
bool translate_synchronization(Frame& frame, const Instruction& instruction);
bool translate_image(Frame& frame, const Instruction& instruction);

// Sets the shape and the size of `image`, from the two parameters that hold its ImageShape.
void describe_image(Shader& shader, const Instruction& variable, const Scalars& halves,
                    Pointer& image);

// Gives a variable of any storage class its memory and its first value.
Pointer create_variable(Shader& shader, const Instruction& variable);

void store_constant(Shader& shader, const Pointer& to, Id constant);

}  // namespace plait::compiler::spirv
