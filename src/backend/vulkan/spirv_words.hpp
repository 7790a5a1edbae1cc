// SPIR-V as a list of instructions, for the little that this back end reads and changes. It has
// been validated by then.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <spirv/unified1/spirv.hpp>

namespace plait::backend::vulkan {

struct Instruction {
  spv::Op opcode = spv::OpNop;
  std::vector<uint32_t> operands;  // All the words after the first.

  uint32_t operator[](size_t index) const { return operands[index]; }
  bool is_decoration(spv::Decoration which) const {
    return opcode == spv::OpDecorate && operands[1] == which;
  }
};

struct SpirvWords {
  explicit SpirvWords(std::span<const uint32_t> words);

  std::vector<uint32_t> assemble() const;
  bool has(spv::Capability capability) const;

  uint32_t version = 0;
  uint32_t id_bound = 0;
  std::vector<Instruction> instructions;
};

constexpr uint32_t spirv_version(uint32_t minor) {
  return 1 << 16 | minor << 8;
}

}  // namespace plait::backend::vulkan
