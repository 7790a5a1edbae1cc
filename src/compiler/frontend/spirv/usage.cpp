#include "compiler/frontend/spirv/usage.hpp"

#include <llvm/ADT/SetVector.h>

namespace plait::compiler::spirv {
namespace {

std::vector<const Instruction*> reachable_instructions(const Binary& binary) {
  std::vector<const Instruction*> found;
  llvm::SetVector<Id> functions;
  functions.insert(binary.entry_point());
  for (size_t next = 0; next < functions.size(); ++next) {
    for (const Instruction& instruction : binary.body(functions[next])) {
      if (instruction.opcode == spv::OpFunctionCall) functions.insert(instruction[0]);
      if (!instruction.is_ignorable()) found.push_back(&instruction);
    }
  }
  return found;
}

// Whether the result is another way to the memory that the first operand leads to.
bool derives_pointer(const Binary& binary, const Instruction& instruction) {
  if (instruction.opcode == spv::OpLoad) return binary[instruction.type].opcode == spv::OpTypeImage;
  return llvm::is_contained({spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpPtrAccessChain,
                             spv::OpCopyObject, spv::OpImageTexelPointer},
                            instruction.opcode);
}

bool only_reads(const Instruction& instruction, size_t operand) {
  if (instruction.opcode == spv::OpCopyMemory) return operand == 1;
  return llvm::is_contained(
      {spv::OpLoad, spv::OpAtomicLoad, spv::OpArrayLength, spv::OpImageRead, spv::OpImageQuerySize},
      instruction.opcode);
}

const Instruction* chain_to_converted_float(const Binary& binary, const Instruction& instruction) {
  if (instruction.opcode != spv::OpConvertFToU && instruction.opcode != spv::OpConvertFToS) {
    return nullptr;
  }
  const Instruction& load = binary[instruction[0]];
  if (load.opcode != spv::OpLoad) return nullptr;
  const Instruction& chain = binary[load[0]];
  return chain.opcode == spv::OpAccessChain && chain.operands.size() > 1 ? &chain : nullptr;
}

}  // namespace

Usage find_usage(const Binary& binary) {
  const std::vector<const Instruction*> reachable = reachable_instructions(binary);
  llvm::DenseMap<Id, Id> variable_behind;
  for (const Instruction& instruction : binary.instructions()) {
    if (instruction.opcode == spv::OpVariable) {
      variable_behind[instruction.result] = instruction.result;
    } else if (derives_pointer(binary, instruction)) {
      if (const Id variable = variable_behind.lookup(instruction[0])) {
        variable_behind[instruction.result] = variable;
      }
    }
  }

  Usage usage;
  for (const Instruction* instruction : reachable) {
    usage.prints |= instruction->is_print;
    if (const Instruction* chain = chain_to_converted_float(binary, *instruction)) {
      usage.floats_as_integers.push_back(chain);
    }
    for (const auto [operand, id] : llvm::enumerate(instruction->ids)) {
      const Id variable = variable_behind.lookup(id);
      if (variable == 0) continue;
      auto& writers = usage.writers[variable];
      if (!derives_pointer(binary, *instruction) && !only_reads(*instruction, operand)) {
        writers.push_back(instruction);
      }
    }
  }
  return usage;
}

}  // namespace plait::compiler::spirv
