// Sends each instruction to the code for its kind.
#include <spirv/unified1/GLSL.std.450.h>

#include "base/error.hpp"
#include "compiler/frontend/spirv/frame.hpp"
#include "compiler/frontend/spirv/library.hpp"

namespace plait::compiler::spirv {
namespace {

llvm::FastMathFlags allowed_flags(const Binary& binary, const Instruction& instruction) {
  llvm::FastMathFlags flags;
  flags.setAllowContract(!binary.decoration(instruction.result, spv::DecorationNoContraction));
  flags.setApproxFunc(!llvm::is_contained(binary.capabilities(), spv::CapabilityDenormPreserve));
  return flags;
}

// Modf and Frexp are their Struct forms with the second half stored.
Scalars call_glsl_function(Frame& frame, uint32_t function, const Operation& operation) {
  if (function != GLSLstd450Modf && function != GLSLstd450Frexp) {
    return compute_glsl_function(function, operation);
  }
  Scalars both = compute_glsl_function(function + 1, operation);
  frame.shader.memory.store(frame.pointer(operation.literal(1)),
                            llvm::ArrayRef(both).drop_front(both.size() / 2));
  both.truncate(both.size() / 2);
  return both;
}

Scalars translate_operation(Frame& frame, const Instruction& instruction) {
  const Binary& binary = frame.shader.binary();
  if (binary.decoration(instruction.result, spv::DecorationFPRoundingMode)
          .value_or(spv::FPRoundingModeRTE) != spv::FPRoundingModeRTE) {
    unsupported("a conversion that does not round to the nearest");
  }
  const Type& type = frame.shader.declarations.type(instruction.type);
  const auto find = [&](Id id) -> const Value& { return frame.value(id); };
  const Operation operation{frame.shader.builder, instruction.opcode, type, instruction.operands,
                            find};
  const llvm::IRBuilderBase::FastMathFlagGuard restore(operation.builder);
  operation.builder.setFastMathFlags(allowed_flags(binary, instruction));

  if (instruction.is_print) {
    const Instruction& format = binary[instruction[2]];
    if (format.opcode != spv::OpString) malformed("the format of debugPrintfEXT is no string");
    emit_print(format.text_at(0), operation.after(3));
    return {};
  }
  if (instruction.opcode != spv::OpExtInst) {
    std::optional<Scalars> result = compute_sub_group(operation);
    return result ? *std::move(result) : compute(operation);
  }
  if (instruction.extended_set != SPV_EXT_INST_TYPE_GLSL_STD_450) {
    unsupported(fmt::format("the instruction set '{}'", binary[instruction[0]].text_at(0)));
  }
  return call_glsl_function(frame, instruction[1], operation.after(2));
}

}  // namespace

void translate_instruction(Frame& frame, const Instruction& instruction) {
  if (instruction.opcode == spv::OpUndef) return;  // It is looked up as a constant.
  if (translate_access(frame, instruction) || translate_synchronization(frame, instruction) ||
      translate_image(frame, instruction)) {
    return;
  }
  if (instruction.type == 0) unsupported("the instruction " + name_of(instruction.opcode));
  for (const Id id : instruction.ids) frame.unpark(id);
  if (instruction.opcode == spv::OpCopyObject) {
    frame.alias(instruction.result, frame, instruction[0]);
  } else {
    frame.define(instruction, translate_operation(frame, instruction));
  }
}

}  // namespace plait::compiler::spirv
