#include "backend/vulkan/spirv_words.hpp"

#include <algorithm>

namespace plait::backend::vulkan {
namespace {

constexpr size_t header_words = 5;

}  // namespace

SpirvWords::SpirvWords(std::span<const uint32_t> words) {
  // A file may come from a machine with the other byte order, which drivers do not read.
  std::vector<uint32_t> swapped;
  if (words[0] != spv::MagicNumber) {
    for (const uint32_t word : words) swapped.push_back(__builtin_bswap32(word));
    words = swapped;
  }
  version = words[1];
  id_bound = words[3];
  for (words = words.subspan(header_words); !words.empty();) {
    const size_t count = words[0] >> spv::WordCountShift;
    instructions.push_back({static_cast<spv::Op>(words[0] & spv::OpCodeMask),
                            {words.begin() + 1, words.begin() + count}});
    words = words.subspan(count);
  }
}

std::vector<uint32_t> SpirvWords::assemble() const {
  std::vector<uint32_t> words{spv::MagicNumber, version, 0, id_bound, 0};
  for (const auto& [opcode, operands] : instructions) {
    words.push_back((operands.size() + 1) << spv::WordCountShift | opcode);
    words.insert(words.end(), operands.begin(), operands.end());
  }
  return words;
}

bool SpirvWords::has(spv::Capability capability) const {
  return std::ranges::any_of(instructions, [&](const Instruction& it) {
    return it.opcode == spv::OpCapability && it[0] == capability;
  });
}

}  // namespace plait::backend::vulkan
